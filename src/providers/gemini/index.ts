export type { ToolChoice } from "../model/tool-choice.js";
export type { Wire, WireNote, WireOptions } from "../wire/wire.js";
export { geminiModel } from "./model.js";
export { gemini, type GeminiReply } from "./wire.js";
