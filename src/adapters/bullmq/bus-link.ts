import type { Redis } from "ioredis";
import { within } from "../../protocol/waiting.js";
import { channelPrefix, type Connect, ignore, parseMessage } from "./connection.js";

// The count that PUBLISH gives takes in those who watch a pattern, and they never reply.
const PUBLISH_AND_COUNT = "redis.call('PUBLISH', ARGV[1], ARGV[2]) return redis.call('PUBSUB', 'NUMSUB', ARGV[1])[2]";

/** A bus's two connections to Redis. Messages go out in order, each after the subscriptions made before it. */
export class BusLink {
  readonly #publisher: Redis;
  readonly #listener: Redis;
  readonly #prefix: string;
  readonly #channels = new Set<string>();
  /** What waits for both connections, and for the subscriptions, in order of arrival. */
  readonly #waiting = new Set<() => void>();
  #subscribing: Promise<unknown> | undefined;

  constructor(connect: Connect, name: string, inbox: string, hear: (channel: string, message: object) => void) {
    // A message whose reply was lost may have gone out, and sending it again would run its handlers twice.
    this.#publisher = connect({ autoResendUnfulfilledCommands: false }).on("error", ignore);
    this.#listener = connect({ autoResubscribe: false }).on("error", ignore);
    this.#prefix = channelPrefix(this.#publisher, "bus", name);
    this.#channels.add(this.#prefix + inbox);
    this.#publisher.on("ready", () => this.#flush());
    this.#listener.on("ready", () => this.#listen([...this.#channels]));
    this.#listener.on("message", (channel: string, text: string) => {
      const message = parseMessage<object>(text);
      if (message) hear(channel.slice(this.#prefix.length), message);
    });
  }

  subscribe(channel: string): void {
    this.#channels.add(this.#prefix + channel);
    if (this.#listener.status === "ready") this.#listen([this.#prefix + channel]);
  }

  unsubscribe(channel: string): void {
    this.#channels.delete(this.#prefix + channel);
    if (this.#listener.status === "ready") this.#listener.unsubscribe(this.#prefix + channel).catch(ignore);
  }

  ready(): Promise<void> {
    return new Promise((resolve) => this.#whenReady(resolve));
  }

  /** Resolves to how many processes have subscribed. A message that has not gone out by the timeout never does. */
  publish(channel: string, text: string, timeout: number): Promise<number> {
    const name = this.#prefix + channel;
    let send!: () => void;
    const sent = new Promise<number>((resolve, reject) => {
      send = () =>
        void this.#publisher.eval(PUBLISH_AND_COUNT, 0, name, text).then((count) => resolve(Number(count)), reject);
    });
    this.#whenReady(send);
    return within(sent, [], timeout).finally(() => this.#waiting.delete(send));
  }

  close(): void {
    this.#publisher.disconnect();
    this.#listener.disconnect();
  }

  #listen(channels: readonly string[]): void {
    const subscribing = (this.#subscribing = this.#listener.subscribe(...channels));
    subscribing.then(() => {
      if (this.#subscribing === subscribing) this.#subscribing = undefined;
      this.#flush();
    }, ignore);
  }

  #whenReady(action: () => void): void {
    this.#waiting.add(action);
    this.#flush();
  }

  #flush(): void {
    if (this.#subscribing || this.#publisher.status !== "ready" || this.#listener.status !== "ready") return;
    // A connection that has just died is "ready" a moment longer. The client would keep what is sent in that moment,
    // and deliver it on reconnecting, however long after its timeout.
    if (!this.#publisher.stream.writable) return;
    for (const action of this.#waiting) action();
    this.#waiting.clear();
  }
}
