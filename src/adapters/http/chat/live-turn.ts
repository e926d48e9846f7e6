import type { Listener, ToolEvent } from "../../../protocol/events.js";
import type { RunResult } from "../../../protocol/run.js";

/** A turn that this process runs. The store has its finished steps, and this has the text that the model is writing. */
export class LiveTurn {
  runId: string | undefined;
  step = 0;
  /** The text that the model has written in that step. */
  draft = "";
  /** Goes up whenever the store may hold something new. */
  revision = 0;
  isOver = false;
  hasFailed = false;
  /** Resolves once the turn holds its thread. Rejects if it could not begin. */
  readonly begun: Promise<void>;
  /** Never rejects. */
  readonly ended: Promise<void>;
  /** The ids of the run's and the step's events, which tell them from those of an agent that is called as a tool. */
  #runEvent: string | undefined;
  #stepEvent: string | undefined;
  readonly #watchers = new Set<() => void>();

  constructor(drive: (onEvent: Listener) => Promise<RunResult>, onError: (error: unknown) => void) {
    let begin: () => void;
    const started = new Promise<void>((resolve) => (begin = resolve));
    const driving = drive((event) => (this.#hear(event), begin()));
    this.begun = Promise.race([started, driving]).then(() => {});
    this.ended = driving
      .then(({ status, error }) => (status === "failed" ? Promise.reject(error) : undefined))
      .catch((error: unknown) => {
        this.hasFailed = true;
        // Whoever waits for `begun` deals with an error that came before it.
        return this.begun.then(
          () => onError(error),
          () => {},
        );
      })
      .finally(() => {
        this.isOver = true;
        this.#noteStored();
      });
  }

  /** Resolves at the next change, or after this many milliseconds with none. */
  async change(patience: number): Promise<void> {
    let wake!: () => void;
    const woken = new Promise<void>((resolve) => (wake = resolve));
    const timer = setTimeout(wake, patience);
    this.#watchers.add(wake);
    await woken;
    clearTimeout(timer);
    this.#watchers.delete(wake);
  }

  #hear(event: ToolEvent): void {
    if (event.type === "run_start" && this.#runEvent === undefined) {
      [this.#runEvent, this.runId] = [event.id, event.runId];
    } else if (event.type === "step_start" && event.parentId === this.#runEvent) {
      [this.#stepEvent, this.step, this.draft] = [event.id, event.step, ""];
      this.#noteStored();
    } else if (event.type === "model_delta" && event.id === this.#stepEvent && event.delta.type === "text") {
      this.draft += event.delta.text;
      for (const wake of this.#watchers) wake();
    } else if (event.type === "call_start" && event.parentId === this.#stepEvent) this.#noteStored();
  }

  #noteStored(): void {
    this.revision++;
    for (const wake of this.#watchers) wake();
  }
}
