export { Mastra } from "@mastra/core";
export { Agent } from "@mastra/core/agent";
export { RequestContext } from "@mastra/core/request-context";
export { InMemoryStore } from "@mastra/core/storage";
export { createTool } from "@mastra/core/tools";
