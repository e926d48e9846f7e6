import { SetupError } from "../../protocol/errors.js";
import type { RecordState } from "../../protocol/store.js";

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

export function readOptions(owner: string, options: StoreOptions): Settings {
  const { lease = 30_000, retention = WEEK, retryFor = 5_000, ...others } = options;
  const [unknown] = Object.keys(others);
  if (unknown) throw new SetupError(`${owner} has no option "${unknown}". It takes lease, retention and retryFor.`);
  const within = (name: string, value: number, least: number, most: number): number => {
    if (typeof value === "number" && value >= least && value <= most) return Math.ceil(Math.min(value, FOR_GOOD));
    const given = typeof value === "number" ? value : `of type ${typeof value}`;
    throw new SetupError(`The "${name}" of ${owner} is ${given}. Give milliseconds, from ${least} to ${most}.`);
  };
  return {
    lease: within("lease", lease, 1, LONGEST_TIMER),
    retention: within("retention", retention, 1, Infinity),
    retryFor: within("retryFor", retryFor, 0, LONGEST_TIMER),
  };
}

/**
 * Milliseconds from a write to the record's deadline: the end of its lease if it is running, else of its retention.
 * The writer fixes it, so a process with other settings can neither cut a lease short nor clear a key early.
 */
export function lifetime(state: RecordState, { lease, retention }: Settings): number {
  if (state === "running") return lease;
  // A short retention must not take away an approval that can still be decided.
  return state === "waiting" ? Math.max(retention, WEEK) : retention;
}
