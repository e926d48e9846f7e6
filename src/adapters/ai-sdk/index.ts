export { fromAiSdk } from "./from-ai-sdk.js";
export { repairToolCall, toAiSdk } from "./to-ai-sdk.js";
