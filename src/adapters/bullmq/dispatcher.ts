import type { Queue } from "bullmq";
import type { Frame, Outcome } from "../../core.js";
import { abortedOf, within } from "../../protocol/waiting.js";
import { uniqueId } from "../../protocol/ids.js";
import { CallerLink } from "./caller-link.js";
import { type Connect, ignore } from "./connection.js";
import type { QueuedCall, ToCaller } from "./messages.js";
import { SentCall, TICK } from "./sent-call.js";

const LAST_WORDS = 1000;

/** Keeps the calls in flight, and the link to Redis that they share. It connects at the first call. */
export class Dispatcher {
  readonly #calls = new Map<string, SentCall>();
  readonly #withdrawals = new Set<Promise<void>>();
  #link: CallerLink | undefined;
  #timer: ReturnType<typeof setInterval> | undefined;

  constructor(
    private readonly QueueClass: typeof Queue,
    private readonly connect: Connect,
    private readonly queue: string,
  ) {}

  send(call: Frame, job: Omit<QueuedCall, "caller">): Promise<Outcome> {
    const aborted = abortedOf(call.lineage.signals);
    if (aborted) throw aborted;
    const link = (this.#link ??= this.#open());
    this.#timer ??= setInterval(() => this.#tick(), TICK);
    const id = uniqueId();
    const sent = new SentCall(id, call, job, link, (withdrawal) => {
      this.#calls.delete(id);
      if (withdrawal) this.#follow(withdrawal);
    });
    this.#calls.set(id, sent);
    if (link.isUp) sent.enqueue();
    return sent.result;
  }

  async close(): Promise<void> {
    do {
      await Promise.all(Array.from(this.#calls.values(), ({ result }) => result));
      if (this.#link?.isUp) await within(Promise.all(this.#withdrawals), [], LAST_WORDS).catch(ignore);
    } while (this.#calls.size > 0);
    this.#stopTimer();
    this.#disconnect();
  }

  #open(): CallerLink {
    const link: CallerLink = new CallerLink(this.QueueClass, this.connect, this.queue, {
      up: () => this.#calls.forEach((sent) => sent.enqueue()),
      down: () => {
        if (this.#link !== link) return;
        this.#calls.forEach((sent) => sent.noteOutage());
        // Reconnecting would keep an idle process alive.
        if (!this.#timer) this.#disconnect();
      },
      message: (message) => this.#hear(link, message),
    });
    return link;
  }

  #hear(link: CallerLink, message: ToCaller): void {
    const { job, worker, delivery, type } = message;
    const sent = this.#calls.get(job);
    if (sent) sent.hear(message);
    else if (type === "alive" || type === "ask") link.tell(worker, { type: "stop", job, delivery, code: "aborted" });
  }

  #follow(withdrawal: Promise<void>): void {
    const settled: Promise<void> = withdrawal.catch(ignore).then(() => void this.#withdrawals.delete(settled));
    this.#withdrawals.add(settled);
  }

  #tick(): void {
    const isUp = this.#link?.isUp;
    if (this.#calls.size === 0) {
      this.#stopTimer();
      if (!isUp) this.#disconnect();
    } else if (isUp) this.#calls.forEach((sent) => sent.tick());
  }

  #stopTimer(): void {
    clearInterval(this.#timer);
    this.#timer = undefined;
  }

  #disconnect(): void {
    const link = this.#link;
    this.#link = undefined;
    this.#withdrawals.clear();
    link?.close();
  }
}
