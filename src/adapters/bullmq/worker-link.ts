import type { Redis } from "ioredis";
import { secretId } from "../../protocol/ids.js";
import { channelPrefix, type Connect, ignore, parseMessage } from "./connection.js";
import type { Ending, Report, ToCaller, ToWorker } from "./messages.js";

/** Whom a report is for, and what it is about. */
export type Address = { readonly caller: string; readonly job: string; readonly delivery: string };

// Redis drops a subscriber that falls a few megabytes behind, so a large outcome waits under a key.
const LONGEST_MESSAGE = 64 * 1024;
const PARKED_FOR = 60_000;

/** A worker's two connections to Redis, beside the one on which BullMQ waits for jobs. */
export class WorkerLink {
  readonly commands: Redis;
  readonly listening: Promise<unknown>;

  readonly #id = secretId();
  readonly #listener: Redis;
  readonly #prefix: string;

  constructor(connect: Connect, queue: string, hear: (message: ToWorker) => void) {
    // BullMQ reports the errors of this one, which the other would only repeat.
    this.commands = connect().on("error", ignore);
    this.#listener = connect().on("error", ignore);
    this.#prefix = channelPrefix(this.commands, "queue", queue);
    this.listening = this.#listener.subscribe(`${this.#prefix}workers`, `${this.#prefix}worker:${this.#id}`);
    this.#listener.on("message", (_channel: string, text: string) => {
      const message = parseMessage<ToWorker>(text);
      if (message) hear(message);
    });
  }

  get isUp(): boolean {
    return this.commands.status === "ready";
  }

  /** Resolves to whether the caller is listening. Rejects if JSON cannot hold the report. */
  async report(to: Address, report: Report): Promise<boolean> {
    return (await this.#publish(to, this.#write(to, report))) > 0;
  }

  /** If this is lost, the caller adds the job again. */
  conclude(to: Address, outcome: Ending): void {
    let text = this.#write(to, { type: "outcome", outcome });
    if (text.length > LONGEST_MESSAGE) {
      this.commands
        .set(`${this.#prefix}parked:${to.delivery}`, JSON.stringify(outcome), "PX", PARKED_FOR)
        .catch(ignore);
      text = this.#write(to, { type: "parked" });
    }
    this.#publish(to, text).catch(ignore);
  }

  close(): void {
    this.commands.disconnect();
    this.#listener.disconnect();
  }

  #write({ job, delivery }: Address, report: Report): string {
    return JSON.stringify({ ...report, job, delivery, worker: this.#id } satisfies ToCaller);
  }

  #publish({ caller }: Address, text: string): Promise<number> {
    return this.commands.publish(`${this.#prefix}caller:${caller}`, text);
  }
}
