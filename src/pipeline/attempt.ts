import type { StoredApproval } from "../journal/records.js";
import type { Call } from "./call.js";

/** One entry into a tool's function. */
export class Attempt {
  over = false;
  /** The calls nested under this attempt that have not ended. */
  running: Set<Promise<unknown>> | undefined;
  /** A write below this attempt may or may not have happened. */
  lostWrite = false;
  /** The approval that a sibling below this attempt waits for. */
  pausedBy: StoredApproval | undefined;
  /** How often each sibling has been called with each input. */
  occurrences: Map<string, number> | undefined;

  #controller: AbortController | undefined;

  constructor(
    readonly call: Call,
    readonly number: number,
  ) {}

  get signal(): AbortSignal {
    return (this.#controller ??= new AbortController()).signal;
  }

  track(nested: Promise<unknown>): void {
    const running = (this.running ??= new Set()).add(nested);
    const forget = (): boolean => running.delete(nested);
    void nested.then(forget, forget);
  }

  abort(reason: unknown): void {
    (this.#controller ??= new AbortController()).abort(reason);
  }
}
