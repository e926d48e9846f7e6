import { bus, callQuietly } from "../../core.js";
import { within } from "../../protocol/waiting.js";
import type { Bus } from "../../protocol/bus.js";
import { SetupError, ToolError } from "../../protocol/errors.js";
import { secretId, uniqueId } from "../../protocol/ids.js";
import { BusLink } from "./bus-link.js";
import { checkOptions, FUNCTION } from "../../protocol/check-options.js";
import { MILLISECONDS, NAME } from "./option-rules.js";
import { connector, ignore, type RedisConnection } from "./connection.js";

export type RedisBusOptions = {
  /** Buses of the same name hear each other. The default is "toolhaft". */
  name?: string;
  /** Milliseconds that a `request` waits for its replies, and an `emit` for Redis. The default is 5,000. */
  timeout?: number;
  /** Hears an `emit` that was dropped, and the error of a handler that failed a `request`. */
  onError?: (error: unknown) => unknown;
};

/** A `Bus` whose handlers may be in other processes. */
export interface RedisBus extends Bus {
  /** Resolves to the replies of every process's handlers. Rejects if one fails, or if the deadline passes first. */
  request<Reply = unknown>(topic: string, payload?: unknown, options?: { timeout?: number }): Promise<Reply[]>;
  /** Resolves once other processes can reach the handlers that were added so far. */
  ready(): Promise<void>;
  /** Sends what was emitted, waits for requests in flight, and closes the connections. */
  close(): Promise<void>;
}

type Question = { payload?: unknown; from?: string; id?: string };
/** Each reply is boxed, so that `undefined` does not come back as `null`. */
type Answer = { id: string; replies?: { value?: unknown }[]; toolError?: string };

const OWNER = "redisBus()";

/** A bus between processes. Payloads and replies cross as JSON, and a process that is not connected misses them. */
export function redisBus(connection: RedisConnection, options: RedisBusOptions = {}): RedisBus {
  checkOptions(OWNER, options, { name: NAME, timeout: MILLISECONDS, onError: FUNCTION });
  const { name = "toolhaft", timeout: usualTimeout = 5000, onError = ignore } = options;
  const connect = connector(OWNER, connection);
  const inbox = `inbox:${secretId()}`;
  const local = bus();
  const handlerCounts = new Map<string, number>();
  const listeners = new Map<string, (answer: Answer) => void>();
  const inFlight = new Set<Promise<unknown>>();
  let opened: BusLink | undefined;
  let closing: Promise<void> | undefined;

  function open(): BusLink {
    if (closing) throw new SetupError("This bus has been closed. Make another with redisBus().");
    return (opened ??= new BusLink(connect, name, inbox, hear));
  }

  function track<T>(work: Promise<T>): Promise<T> {
    inFlight.add(work);
    return work.finally(() => inFlight.delete(work));
  }

  function hear(channel: string, message: object): void {
    if (channel === inbox) return listeners.get((message as Answer).id)?.(message as Answer);
    const topic = channel.slice("topic:".length);
    const { payload, from, id } = message as Question;
    if (from === undefined || id === undefined) return local.emit(topic, payload);
    track(answer(topic, payload, id).then((text) => opened?.publish(from, text, usualTimeout))).catch(ignore);
  }

  async function answer(topic: string, payload: unknown, id: string): Promise<string> {
    try {
      return JSON.stringify({
        id,
        replies: (await local.request(topic, payload)).map((value) => ({ value })),
      } satisfies Answer);
    } catch (thrown) {
      callQuietly(onError, thrown);
      // Any other error's text may hold a secret, and stays in this process.
      return JSON.stringify({
        id,
        toolError: thrown instanceof ToolError ? thrown.message : undefined,
      } satisfies Answer);
    }
  }

  async function request(topic: string, payload: unknown, timeout: number): Promise<unknown[]> {
    const id = uniqueId();
    const text = JSON.stringify({ payload, from: inbox, id } satisfies Question);
    const link = open();
    const answers: Answer[] = [];
    let expected: number | undefined;
    let timer: ReturnType<typeof setTimeout> | undefined;
    const about = `request on ${JSON.stringify(topic)}`;
    return new Promise<unknown[]>((resolve, reject) => {
      const check = (): void => {
        if (expected !== undefined && answers.length >= expected)
          resolve(answers.flatMap(({ replies = [] }) => replies.map(({ value }) => value)));
      };
      listeners.set(id, (given) => {
        if (!given.replies)
          reject(
            given.toolError === undefined
              ? new Error(`A handler of the ${about} failed.`)
              : new ToolError(given.toolError),
          );
        answers.push(given);
        check();
      });
      timer = setTimeout(() => {
        const why =
          expected === undefined
            ? "Redis could not be reached"
            : `${answers.length} of ${expected} processes had replied`;
        reject(new DOMException(`The ${about} timed out after ${timeout} ms: ${why}.`, "TimeoutError"));
      }, timeout);
      link.publish(`topic:${topic}`, text, timeout).then((count) => {
        expected = count;
        check();
      }, ignore);
    }).finally(() => {
      clearTimeout(timer);
      listeners.delete(id);
    });
  }

  return {
    on(topic, handler) {
      const link = open();
      const remove = local.on(topic, handler);
      const count = handlerCounts.get(topic) ?? 0;
      handlerCounts.set(topic, count + 1);
      if (count === 0) link.subscribe(`topic:${topic}`);
      let isRemoved = false;
      return () => {
        if (isRemoved) return;
        isRemoved = true;
        remove();
        const left = (handlerCounts.get(topic) as number) - 1;
        if (left > 0) return void handlerCounts.set(topic, left);
        handlerCounts.delete(topic);
        link.unsubscribe(`topic:${topic}`);
      };
    },
    emit(topic, payload) {
      const text = JSON.stringify({ payload } satisfies Question);
      track(open().publish(`topic:${topic}`, text, usualTimeout)).catch((cause: unknown) =>
        callQuietly(
          onError,
          new Error(`An emit on ${JSON.stringify(topic)} was dropped, as Redis could not be reached.`, { cause }),
        ),
      );
    },
    async request<Reply>(topic: string, payload?: unknown, given: { timeout?: number } = {}) {
      checkOptions("request()", given, { timeout: MILLISECONDS });
      return (await track(request(topic, payload, given.timeout ?? usualTimeout))) as Reply[];
    },
    ready: async () => open().ready(),
    close: () =>
      (closing ??= within(Promise.allSettled(inFlight), [], usualTimeout)
        .then(ignore, ignore)
        .then(() => opened?.close())),
  };
}
