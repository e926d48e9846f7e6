import type { Wrote } from "../journal/journal.js";
import type { ToolResult } from "../protocol/result.js";

/**
 * How a call ended, as one layer tells the layer around it.
 * - `done`: its function ran, now or in an earlier entry.
 * - `refused`: its function was not entered.
 * - `paused`: it waits, and its result is `pending`.
 * - `stopped`: an abort or a failing store kept it from its answer. The caller gets the result, and nobody records it.
 */
export type Outcome = {
  readonly kind: "done" | "refused" | "paused" | "stopped";
  readonly result: ToolResult;
  readonly wrote: Wrote;
  /** A mistake of the host's that surfaced midway, to be thrown once the call has its result. */
  readonly hostError?: Error;
  /** Why it was denied, and the input that was, for the audit trail. */
  readonly reason?: string;
  readonly input?: unknown;
  /** A rule or a quota denied it, which may not hold when it is asked for again. */
  readonly isForNow?: boolean;
  /** What the model must be told beside the result, also when a parent gives its own. */
  readonly note?: string;
  /** A worker has taken the call's record over, and has stored all that there is to store. */
  readonly isStored?: boolean;
};

export function refused(result: ToolResult): Outcome {
  return { kind: "refused", result, wrote: "no" };
}
