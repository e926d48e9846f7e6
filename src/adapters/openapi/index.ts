export { openApiTools } from "./openapi-tools.js";
export type { OpenApiOperation, OpenApiToolsOptions } from "./options.js";
