import type { Usage } from "../protocol/model.js";

/** A model of your own may report anything, so only finite counts are added. */
export function addUsage(sum: Usage, more: Partial<Usage> | undefined): Usage {
  if (!more) return sum;
  for (const [name, count] of Object.entries(more) as [keyof Usage, unknown][]) {
    if (Number.isFinite(count)) sum[name] = (sum[name] ?? 0) + (count as number);
  }
  return sum;
}

export function noUsage(): Usage {
  return { inputTokens: 0, outputTokens: 0 };
}
