// All that this adapter takes from the rest of the package.
export { nearest } from "../../arguments/nearest.js";
export type { Values } from "../../context/injection.js";
export type { Injections } from "../../context/keys.js";
export type { HostValues, InjectedValues, NoContext } from "../../context/needs.js";
export { runtime } from "../../context/runtime.js";
export type { ContentPart, Effect } from "../../protocol/call.js";
export { SetupError, ToolError } from "../../protocol/errors.js";
export { isRecord, type JsonSchema, pointerTo } from "../../protocol/json.js";
export { followPointer, patternOf } from "../../schema/subschemas.js";
export type { Tool } from "../../tool/built-tool.js";
export type { LooseDefinition } from "../../tool/compile.js";
export type { ToolOptions } from "../../tool/definition.js";
export { importedTool } from "../../tool/tool.js";
export { checkOptionNames } from "../mcp/option-names.js";
export { visibleJson } from "../mcp/visible.js";
