import type { Usage } from "../../protocol/model.js";

type Count = number | null | undefined;

export function usageOf(input: Count, output: Count, cached: Count, reasoning: Count): Usage {
  return {
    inputTokens: input ?? 0,
    outputTokens: output ?? 0,
    ...(cached != null && { cachedInputTokens: cached }),
    ...(reasoning != null && { reasoningTokens: reasoning }),
  };
}
