export type { ToolChoice } from "../model/tool-choice.js";
export type { Wire, WireNote, WireOptions } from "../wire/wire.js";
export { anthropicModel } from "./model.js";
export { anthropic, type AnthropicReply } from "./wire.js";
