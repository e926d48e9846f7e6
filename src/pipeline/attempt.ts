import type { Writes } from "../journal/journal.js";
import type { ToolResult } from "../protocol/result.js";
import { ignore, Stop, within } from "../protocol/waiting.js";
import type { Attempt, Call, Frame } from "./frame.js";
import { union } from "./lineage.js";
import type { Outcome } from "./outcome.js";
import { isUnknown } from "./results.js";
import { type Halt, Turns } from "./turns.js";

/** One entry into a tool's function. What the function does not ask for is never made. */
export class FunctionAttempt implements Attempt {
  untrusted: readonly string[] = [];
  #phase: "open" | "ending" | "over" = "open";
  #controller: AbortController | undefined;
  #turns: Turns | undefined;
  #running: Set<Promise<unknown>> | undefined;
  /** The calls below it that it started with `{ parent }`, which its journal knows nothing of. */
  #outsiders: { name: string; outcome: Outcome }[] | undefined;
  #isPausing = false;
  #peopleAsked = 0;
  /** When it last stopped waiting for a person. */
  #answeredAt = -Infinity;

  constructor(
    readonly frame: Frame,
    readonly number: number,
  ) {}

  get signal(): AbortSignal {
    return (this.#controller ??= new AbortController()).signal;
  }

  get turns(): Turns {
    const { journal, path, tool } = this.frame;
    return (this.#turns ??= new Turns(journal, path, tool.injection.hasSteps));
  }

  get isClosed(): boolean {
    return this.#phase !== "open" || this.#turns?.halt !== undefined;
  }

  expectPause(): boolean {
    this.#isPausing = true;
    return this.#phase !== "over" && !this.frame.tool.once;
  }

  receive({ untrusted = [] }: ToolResult): void {
    this.untrusted = union(this.untrusted, untrusted);
  }

  follow({ name, parent }: Call, running: Promise<Outcome>): void {
    const ended: Promise<unknown> = running.then((outcome) => {
      this.receive(outcome.result);
      if (!parent && outcome.wrote !== "no") (this.#outsiders ??= []).push({ name, outcome });
      this.#running?.delete(ended);
    });
    (this.#running ??= new Set()).add(ended);
  }

  async offTheClock<T>(work: Promise<T>): Promise<T> {
    this.#peopleAsked++;
    try {
      return await work;
    } finally {
      this.#peopleAsked--;
      this.#answeredAt = performance.now();
    }
  }

  /** Waits for the function, up to its timeout. An answer given on the spot starts that afresh, as a resume would. */
  bound<T>(work: PromiseLike<T>, timeout = this.frame.tool.timeout): Promise<T> {
    const { lineage, tool } = this.frame;
    const waiting = within(work, lineage.signals, timeout);
    if (!tool.injection.nests) return waiting;
    return waiting.catch((thrown: unknown) => {
      const left = this.#peopleAsked > 0 ? tool.timeout : this.#answeredAt + tool.timeout - performance.now();
      const isEarly = left > 0 && thrown instanceof Stop && !lineage.signals.some(({ aborted }) => aborted);
      return isEarly ? this.bound(work, left) : Promise.reject(thrown);
    });
  }

  abort(reason: unknown): void {
    (this.#controller ??= new AbortController()).abort(reason);
  }

  /** Whether `end` has anything to wait for or to report. */
  get hasNested(): boolean {
    return this.#running !== undefined || this.#turns !== undefined;
  }

  /** For an attempt that made no nested call. */
  close(): undefined {
    this.#phase = "over";
  }

  /**
   * Ends the attempt, and gives what halted it, if anything. How a failure, a pause or a call with steps ends depends on
   * the calls that are still running below, so those are waited for. Any other function may leave some behind.
   */
  async end(hasFailed: boolean): Promise<Halt | undefined> {
    const { tool } = this.frame;
    this.#phase = "ending";
    if (this.#running?.size && (hasFailed || this.#isPausing || tool.injection.hasSteps)) {
      const ended = Promise.all(this.#running);
      await within(ended, [], tool.timeout).catch((stop: unknown) => (this.abort(stop), ended.catch(ignore)));
    }
    this.#phase = "over";
    return this.#turns?.end();
  }

  /** The writes below it that finished or may have. */
  writes(): Writes {
    const { journal, path } = this.frame;
    const writes = journal?.writesBelow(path) ?? { completed: [], doubtful: [] };
    for (const { name, outcome } of this.#outsiders ?? []) {
      if (outcome.wrote === "yes") writes.completed.push(name);
      else writes.doubtful.push({ name, path, isLost: isUnknown(outcome.result) });
    }
    return writes;
  }
}
