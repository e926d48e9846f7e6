export { hermesProtocol, qwen3CoderProtocol } from "@ai-sdk-tool/parser";
