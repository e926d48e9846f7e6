import { Stop, whenStopped, within } from "../../protocol/waiting.js";
import { ignore } from "./connection.js";
import type { Ending, Report } from "./messages.js";
import type { Address, WorkerLink } from "./worker-link.js";

/** One worker's turn at one job, as its caller sees it: signs of life, progress, questions and an outcome. */
export class Delivery {
  readonly #controller = new AbortController();
  /** The writes that wait to be told to start, by path. */
  readonly #asking = new Map<string, () => void>();
  readonly #disarm: () => void;
  /** Stopped by the caller, or for want of one, so that nobody wants the outcome. */
  #isDismissed = false;
  #reachedAt = -Infinity;

  constructor(
    readonly address: Address,
    private readonly link: WorkerLink,
    private readonly lease: number,
    endBy = Infinity,
  ) {
    this.#disarm = whenStopped([], Math.max(endBy - Date.now(), 0), (stop) => this.#controller.abort(stop));
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  /** Resolves when the caller lets this write start. */
  ask(path: string): Promise<void> {
    const allowed = new Promise<void>((resolve) => this.#asking.set(path, resolve));
    this.#sendQuestion(path);
    return within(allowed, [this.signal], Infinity, "its caller, so it did not run").finally(() =>
      this.#asking.delete(path),
    );
  }

  allow(path: string): void {
    this.#asking.get(path)?.();
  }

  dismiss(code: Stop["code"]): void {
    this.#isDismissed = true;
    this.#controller.abort(code === "timeout" ? new Stop(code) : undefined);
  }

  beat(): void {
    if (this.#asking.size === 0) this.tell({ type: "alive" });
    else if (this.link.isUp) for (const path of this.#asking.keys()) this.#sendQuestion(path);
  }

  /** For what is not worth keeping until Redis is back. */
  tell(report: Report): void {
    if (this.link.isUp) this.link.report(this.address, report).catch(ignore);
  }

  end(outcome: Ending): void {
    this.#disarm();
    if (!this.#isDismissed) this.link.conclude(this.address, outcome);
  }

  #sendQuestion(path: string): void {
    this.link.report(this.address, { type: "ask", path, lease: this.lease }).then((isReached) => {
      if (isReached) this.#reachedAt = performance.now();
      // A caller that was only reconnecting adds the job again. One that has heard the question is waited for.
      else if (this.#asking.has(path) && performance.now() - this.#reachedAt > this.lease) this.dismiss("aborted");
    }, ignore);
  }
}
