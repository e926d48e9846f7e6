/** Records cleared at once: few enough that the write which pays for them is not held up. */
export const SWEEP_BATCH = 500;
/** A running or unknown record may stand for a write that happened, so it stays until somebody settles it. */
export const SWEPT_STATES = "('finished', 'waiting')";
const LONGEST_INTERVAL = 60_000;

/** Clears old records in passing, as new ones are made, so that no timer is needed. */
export class Sweeper {
  readonly #interval: number;
  readonly #clear: () => number | Promise<number>;
  #last = -Infinity;

  /** `clear` deletes up to a batch of records and says how many. */
  constructor(retention: number, clear: () => number | Promise<number>) {
    this.#interval = Math.min(retention, LONGEST_INTERVAL);
    this.#clear = clear;
  }

  get due(): boolean {
    return Math.abs(Date.now() - this.#last) >= this.#interval;
  }

  async sweep(): Promise<void> {
    this.#last = Date.now();
    try {
      if ((await this.#clear()) === SWEEP_BATCH) this.#last = -Infinity;
    } catch {
      // A lasting fault fails the write that follows, which reports it. Otherwise the next sweep catches up.
    }
  }
}
