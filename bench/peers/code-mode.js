export {
  experimental_continueCodeModeApproval as continueApproval,
  experimental_runCodeMode as runCodeMode,
} from "@ai-sdk/code-mode";
