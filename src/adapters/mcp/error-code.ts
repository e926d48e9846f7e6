/** Where in a result's `_meta` its error code travels. MCP itself says only that a call failed, not whether it ran. */
export const ERROR_CODE = "toolhaft/error";
