export { toOpenAIAgents } from "./to-openai-agents.js";
