export type { Wire, WireNote, WireOptions } from "../wire/wire.js";
export { anthropic, type AnthropicReply } from "./wire.js";
