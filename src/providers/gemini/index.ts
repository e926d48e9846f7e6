export type { Wire, WireNote, WireOptions } from "../wire/wire.js";
export { gemini, type GeminiReply } from "./wire.js";
