export { fromAiSdk } from "./from-ai-sdk.js";
export { aiSdkModel, type AiSdkModelSettings } from "./model.js";
export { repairToolCall, toAiSdk } from "./to-ai-sdk.js";
