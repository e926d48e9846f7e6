import type { Job } from "bullmq";
import { uniqueId } from "../../protocol/ids.js";
import { isRecord } from "../../protocol/json.js";
import type { Connect } from "./connection.js";
import { Delivery } from "./delivery.js";
import { HEARTBEAT, isQueuedCall, type Ending, type ToWorker } from "./messages.js";
import { refusal, runJob, type Site } from "./run-job.js";
import { WorkerLink } from "./worker-link.js";

/** A job that has lost this many workers may be what ends them. */
const MOST_LOSSES = 5;

/** Runs the jobs that BullMQ hands to one worker, and keeps their callers told. */
export class Processor {
  readonly link: WorkerLink;
  readonly #running = new Map<string, { delivery: Delivery; outcome: Promise<Ending> }>();
  readonly #heart: ReturnType<typeof setInterval>;

  constructor(
    private readonly site: Site,
    connect: Connect,
    queue: string,
    private readonly lease: number,
  ) {
    this.link = new WorkerLink(connect, queue, (message) => this.#hear(message));
    this.#heart = setInterval(
      () => this.#running.forEach(({ delivery }) => delivery.beat()),
      Math.min(HEARTBEAT, lease / 3),
    );
  }

  get isIdle(): boolean {
    return this.#running.size === 0;
  }

  async process({ id: job = "", data, stalledCounter }: Job<unknown>): Promise<void> {
    const address = { job, delivery: uniqueId(), caller: isRecord(data) ? String(data.caller) : "" };
    if (!isQueuedCall(data)) {
      this.link.conclude(address, refusal("unexpected_error", "A worker could not read the call, so it did not run."));
      throw new Error(`Job ${job} is not a call that this version of Toolhaft can read. Add jobs with queuedTools().`);
    }
    // A write starts at most once anyway, and its record knows how it ended.
    if (stalledCounter >= MOST_LOSSES && data.effect !== "write") {
      const message = `Tool "${data.name}" was given up after ${MOST_LOSSES} lost workers (call ${data.callId}).`;
      this.site.report(new Error(message));
      return this.link.conclude(address, refusal("unexpected_error", message));
    }

    const delivery = new Delivery(address, this.link, this.lease, data.endBy);
    const running = { delivery, outcome: runJob(this.site, data, delivery) };
    this.#running.set(address.delivery, running);
    try {
      delivery.end(await running.outcome);
    } finally {
      this.#running.delete(address.delivery);
    }
  }

  /** Resolves when the jobs that are running now have ended. */
  async settled(): Promise<void> {
    await Promise.allSettled(Array.from(this.#running.values(), ({ outcome }) => outcome));
  }

  close(): void {
    clearInterval(this.#heart);
    this.link.close();
  }

  #hear(message: ToWorker): void {
    const named = message.delivery === undefined ? undefined : this.#running.get(message.delivery)?.delivery;
    if (message.type === "start") return named?.allow(message.path);
    if (message.delivery !== undefined) return named?.dismiss(message.code);
    for (const { delivery } of this.#running.values())
      if (delivery.address.job === message.job) delivery.dismiss(message.code);
  }
}
