// The little of @ai-sdk-tool/parser that the benchmarks use, so that the project type-checks without it.
export type Protocol = {
  parseGeneratedText(reply: {
    text: string;
    tools: { type: "function"; name: string; inputSchema: object }[];
  }): ({ type: "tool-call"; toolName: string; input: string } | { type: "text" })[];
};

export function hermesProtocol(): Protocol;
export function qwen3CoderProtocol(): Protocol;
