// Compatible servers and gateways pass on the finish reasons of whichever provider or engine stands behind them.

const NORMAL_END = /^(stop|end|normal|complete|eos|eostoken|stopsequence|endturn|tooluse|toolcalls?|functioncall)$/i;

/** Whether a finish reason means a normal end. Case and separators vary, as in `end_turn` and `endTurn`. */
export function isNormalEnd(reason: string): boolean {
  return NORMAL_END.test(reason.replace(/[_-]/g, ""));
}

/** Whether a finish reason means that the reply ran into a token limit. */
export function isTokenLimit(reason: string | null | undefined): boolean {
  return /length|max_\w*tokens/i.test(reason ?? "");
}

/** A finish reason, or "" for any way of giving none. */
export function statedReason(reason: unknown): string {
  return typeof reason === "string" ? reason.trim().replace(/^(null|FINISH_REASON_UNSPECIFIED)$/, "") : "";
}
