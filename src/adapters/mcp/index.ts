export { type HttpOptions, type HttpServing, serveHttp } from "./out/http.js";
export type { McpServerOptions } from "./out/options.js";
export { mcpServer } from "./out/server.js";
export { type Serving, serveStdio } from "./out/stdio.js";
export { mcpTools, type McpToolsOptions } from "./in/mcp-tools.js";
