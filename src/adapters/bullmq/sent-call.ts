import { announceProgress, failureFrom, type Frame, type Outcome, refused, unknownOutcome } from "../../core.js";
import { Stop, whenStopped } from "../../protocol/waiting.js";
import { adoptEnding } from "./adopt-outcome.js";
import type { CallerLink } from "./caller-link.js";
import { ignore } from "./connection.js";
import { HEARTBEAT, type Ending, type QueuedCall, type ToCaller } from "./messages.js";

export const TICK = 250;
/** Time for workers to reconnect, and for a job to be added again and give its recorded result. */
const AFTER_OUTAGE = 5000;

/**
 * One call, from before it is queued to its result. A write starts only when this says that it may, so this knows
 * whether it may have started, whatever became of Redis, the worker or their clocks.
 */
export class SentCall {
  readonly result: Promise<Outcome>;

  #resolve!: (result: Outcome) => void;
  #disarm: () => void;
  #adding: Promise<void> | undefined;
  #isOver = false;
  #isHeard = false;
  /** The one delivery that may start each write, by the write's path. */
  #grants: Map<string, string> | undefined;
  #lease = Infinity;
  #grace = 0;
  /** Counted in ticks while Redis is up, so that neither an outage nor a stall here is taken for a lost worker. */
  #silence = 0;
  #wasMissing = false;

  constructor(
    private readonly id: string,
    private readonly call: Frame,
    private readonly job: Omit<QueuedCall, "caller">,
    private readonly link: CallerLink,
    private readonly onEnd: (withdrawal: Promise<void> | undefined) => void,
  ) {
    this.result = new Promise((resolve) => (this.#resolve = resolve));
    this.#disarm = whenStopped(call.lineage.signals, call.tool.timeout, (stop) => {
      const { startBy = 0, endBy = 0 } = job;
      // A call that a worker has taken gets the time for its retries.
      if (stop.code !== "timeout" || !this.#isHeard || endBy <= startBy) return this.#stop(stop);
      this.#disarm = whenStopped(call.lineage.signals, endBy - startBy, (later) => this.#stop(later));
    });
  }

  enqueue(): void {
    this.#adding ??= this.link.add(this.id, this.job);
  }

  noteOutage(): void {
    this.#silence = 0;
    this.#grace = AFTER_OUTAGE;
  }

  tick(): void {
    this.#silence += TICK;
    if (this.#silence > this.#lease + HEARTBEAT + this.#grace) {
      this.#end(
        { kind: "done", result: unknownOutcome(this.call, "was lost while it ran"), wrote: "unknown" },
        "aborted",
      );
    } else if (this.#silence % HEARTBEAT === 0) this.#addAgainIfGone().catch(ignore);
  }

  hear(message: ToCaller): void {
    this.#isHeard = true;
    this.#silence = 0;
    this.#wasMissing = false;
    const { delivery } = message;
    switch (message.type) {
      case "progress":
        return announceProgress(this.call, message.data);
      case "ask":
        return this.#answer(message);
      case "outcome":
        return this.#accept(delivery, message.outcome);
      case "parked":
        return void this.link.collect(delivery).then((outcome) => this.#accept(delivery, outcome), ignore);
    }
  }

  /** Redis lost the job, or its outcome. A read runs again, and a write that has started gives its recorded result. */
  async #addAgainIfGone(): Promise<void> {
    const isMissing = !(await this.link.has(this.id));
    // The first time, its outcome may still be on the way.
    const isGone = isMissing && this.#wasMissing;
    this.#wasMissing = isMissing && !isGone;
    if (isGone && !this.#isOver) this.#adding = this.link.add(this.id, this.job);
  }

  #answer({ worker, delivery, path, lease }: ToCaller & { type: "ask" }): void {
    const grants = (this.#grants ??= new Map());
    if ((grants.get(path) ?? delivery) !== delivery)
      return this.link.tell(worker, { type: "stop", job: this.id, delivery, code: "aborted" });
    grants.set(path, delivery);
    // Any other tool is tried again if its worker is lost.
    if (this.call.tool.once) this.#lease = lease;
    this.link.tell(worker, { type: "start", delivery, path });
  }

  #accept(delivery: string, outcome: Ending | undefined): void {
    if (this.#isOver || !outcome?.result) return;
    const { result, started, replayed } = outcome;
    const granted = [...(this.#grants?.values() ?? [])];
    const isUnknown = result.status === "error" && result.error.code === "outcome_unknown";
    // That one delivery did not start says nothing of another that was allowed to.
    if (!started && !replayed && !isUnknown && granted.some((other) => other !== delivery)) return;
    // What a later delivery replays is this call's own result.
    const isOwnReplay = replayed && granted.length > 0;
    this.#end(adoptEnding(this.call, isOwnReplay ? { ...outcome, started: true, replayed: undefined } : outcome));
  }

  #stop({ code, reason }: Stop): void {
    const mayHaveWritten = this.#grants !== undefined;
    const stop = new Stop(code, this.#awaited(), reason ?? this.link.fault);
    const result = failureFrom(this.call, stop, mayHaveWritten ? "may have written" : "none");
    this.#end(mayHaveWritten ? { kind: "done", result, wrote: "unknown" } : refused(result), code);
  }

  /** Tells the model that the call did not run only where that is certain. */
  #awaited(): string {
    const what = this.link.isUp ? "a worker" : "Redis";
    if (this.#adding && !this.call.tool.once) return `${what} to answer`;
    if (this.#isHeard && this.job.heldIn)
      return "a worker, where an earlier call with the same key may be running. Do not repeat it";
    return `${what}, so it did not run`;
  }

  #end(result: Outcome, withdrawAs?: Stop["code"]): void {
    this.#isOver = true;
    this.#disarm();
    this.onEnd(withdrawAs && this.#adding?.then(() => this.link.withdraw(this.id, withdrawAs)));
    this.#resolve(result);
  }
}
