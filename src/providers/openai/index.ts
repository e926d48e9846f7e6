export type { Wire, WireNote, WireOptions } from "../wire/wire.js";
export { type ChatReply, openaiChat } from "./chat-wire.js";
export { openaiResponses, type ResponsesReply } from "./responses-wire.js";
export type { OpenAIOptions } from "./rules.js";
