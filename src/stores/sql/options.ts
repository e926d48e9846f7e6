import { checkOptions, milliseconds, type Rules } from "../../protocol/check-options.js";
import type { StoreRecord } from "../../protocol/store.js";

/** Settings of a durable store, all in milliseconds. */
export type StoreOptions = {
  /** How long a running call is trusted after its last sign of life. 30 seconds by default. */
  lease?: number;
  /** How long a finished record is kept, and so how long its key stops a repeat: 7 days by default, or `Infinity`. */
  retention?: number;
  /** How long an operation keeps trying a locked file or an unreachable server. 5 seconds by default. */
  retryFor?: number;
};

export type Settings = Required<StoreOptions>;

const DAY = 86_400_000;
const WEEK = 7 * DAY;
// Both databases can add this to the present, which they cannot do with Infinity.
const FOR_GOOD = 10_000 * 365 * DAY;
const LONGEST_TIMER = 2 ** 31 - 1;

export const RETRY_FOR = milliseconds(0, LONGEST_TIMER);
export const DEFAULT_RETRY_FOR = 5_000;

const RULES = {
  lease: milliseconds(1, LONGEST_TIMER),
  retention: milliseconds(1, Infinity),
  retryFor: RETRY_FOR,
};

/** `others` are the rules for the options that only this store has. */
export function readOptions(owner: string, options: StoreOptions, others?: Rules): Settings {
  checkOptions(owner, options, { ...RULES, ...others });
  const { lease = 30_000, retention = WEEK, retryFor = DEFAULT_RETRY_FOR } = options;
  return {
    lease: Math.ceil(lease),
    retention: Math.ceil(Math.min(retention, FOR_GOOD)),
    retryFor: Math.ceil(retryFor),
  };
}

/**
 * Milliseconds from a write to the record's deadline: the end of its lease if it is running, else of its retention.
 * The writer fixes it, so a process with other settings can neither cut a lease short nor clear a key early.
 */
export function lifetime({ state, labels }: StoreRecord, { lease, retention }: Settings): number {
  if (state === "running") return lease;
  const untilCounted = Math.max(Math.ceil(labels?.keepUntil ?? 0) - Date.now(), 0);
  // A short retention must not take away an approval that can still be decided.
  return untilCounted + (state === "waiting" ? Math.max(retention, WEEK) : retention);
}
