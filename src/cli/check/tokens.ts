import type { ToolSpec } from "../../protocol/spec.js";

// Tokenizers keep a common word whole, and take digits and punctuation a few at a time.
const PIECE = /[A-Z]?[a-z]{1,10}|[A-Z]{1,4}|\d{1,3}|[!-/:-@[-^`{-~]{1,4}|[\x80-\u07ff]{1,3}|[^\0-\u07ff]| {2,}/g;

/** Roughly what a tool adds to every request. Providers differ in how they count and in what they wrap around it. */
export function estimateTokens({ name, description, inputSchema }: ToolSpec): number {
  return JSON.stringify({ name, description, parameters: inputSchema }).match(PIECE)?.length ?? 0;
}
