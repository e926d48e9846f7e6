import type { Queue } from "bullmq";
import type { Redis } from "ioredis";
import { secretId } from "../../protocol/ids.js";
import { channelPrefix, type Connect, ignore, parseMessage } from "./connection.js";
import type { Ending, QueuedCall, ToCaller, ToWorker } from "./messages.js";

export type LinkEvents = { up(): void; down(): void; message(message: ToCaller): void };

/** A caller's two connections to Redis: one adds jobs, and one listens for what workers report. */
export class CallerLink {
  /** Why Redis could not be reached or took no job, for the host. */
  fault: unknown;

  readonly #id = secretId();
  readonly #commands: Redis;
  readonly #listener: Redis;
  readonly #queue: Queue;
  readonly #prefix: string;
  #isListening = false;

  constructor(QueueClass: typeof Queue, connect: Connect, name: string, events: LinkEvents) {
    this.#commands = connect();
    this.#listener = connect();
    this.#prefix = channelPrefix(this.#commands, "queue", name);
    this.#queue = new QueueClass(name, { connection: this.#commands }).on("error", this.#blame);
    const announce = (): void => {
      if (!this.isUp) return;
      this.fault = undefined;
      events.up();
    };
    for (const client of [this.#commands, this.#listener]) {
      client.on("error", this.#blame).on("close", () => events.down());
      // The timer of the calls in flight keeps the process alive, and with none it may end.
      client.on("connect", () => client.stream.unref());
    }
    this.#commands.on("ready", announce);
    this.#listener.on("close", () => (this.#isListening = false));
    this.#listener.on("ready", () => {
      this.#listener.subscribe(`${this.#prefix}caller:${this.#id}`).then(() => {
        this.#isListening = true;
        announce();
      }, this.#blame);
    });
    this.#listener.on("message", (_channel: string, text: string) => {
      const message = parseMessage<ToCaller>(text);
      if (message) events.message(message);
    });
  }

  get isUp(): boolean {
    return this.#isListening && this.#commands.status === "ready";
  }

  /** Does nothing if the queue has a job of this id. */
  async add(jobId: string, call: Omit<QueuedCall, "caller">): Promise<void> {
    const options = { jobId, removeOnComplete: true, removeOnFail: true };
    await this.#queue.add(call.name, { ...call, caller: this.#id }, options).catch(this.#blame);
  }

  async has(jobId: string): Promise<boolean> {
    return (await this.#commands.exists(this.#queue.toKey(jobId))) > 0;
  }

  /** Takes the job out of the queue, and stops it if a worker has it. */
  async withdraw(job: string, code: "timeout" | "aborted"): Promise<void> {
    await this.#queue.remove(job).catch(ignore);
    // Even if it was removed: a job whose lock Redis has lost may still be running.
    await this.#commands.publish(
      `${this.#prefix}workers`,
      JSON.stringify({ type: "stop", job, code } satisfies ToWorker),
    );
  }

  tell(worker: string, message: ToWorker): void {
    this.#commands.publish(`${this.#prefix}worker:${worker}`, JSON.stringify(message)).catch(ignore);
  }

  async collect(delivery: string): Promise<Ending | undefined> {
    return parseMessage<Ending>((await this.#commands.getdel(`${this.#prefix}parked:${delivery}`)) ?? "");
  }

  close(): void {
    this.#queue.close().catch(ignore);
    this.#commands.disconnect();
    this.#listener.disconnect();
  }

  readonly #blame = (error: unknown): void => {
    this.fault = error;
  };
}
