export type { ToolChoice } from "../model/tool-choice.js";
export type { Wire, WireNote, WireOptions } from "../wire/wire.js";
export { openaiChatModel } from "./chat-model.js";
export { type ChatReply, openaiChat } from "./chat-wire.js";
export { openaiResponsesModel } from "./responses-model.js";
export { openaiResponses, type ResponsesReply } from "./responses-wire.js";
export type { OpenAIOptions } from "./rules.js";
