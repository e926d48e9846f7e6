export { codeMode, type CodeModeOptions } from "./code-mode.js";
export type { CodeLimits } from "./limits.js";
export type { ScriptResult } from "./result.js";
