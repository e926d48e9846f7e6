import type { Worker } from "node:worker_threads";
import { SetupError } from "../../protocol/errors.js";
import { nextTurn, within } from "../../protocol/waiting.js";
import { Semaphore } from "../../core.js";
import type { Drop, Reply, Report, Start } from "./messages.js";

/** sandbox/main.ts and all that it imports, which scripts/bundle-sandbox.js puts here. */
declare const THREAD_PROGRAM: string;

const MOST_THREADS = 32;
const IDLE_LIFE = 30_000;
/** A longer delay overflows a timer. */
const LONGEST_TIMER = 2 ** 31 - 1;

const places = new Semaphore(MOST_THREADS);
const idle: Thread[] = [];

/** Asked for at run time, so that bundlers have no import to follow. */
export function workerClass(): typeof Worker {
  const found = globalThis.process?.getBuiltinModule?.("node:worker_threads")?.Worker;
  // Cloudflare's `nodejs_compat` has the class, which throws when it is used.
  if (found && globalThis.navigator?.userAgent !== "Cloudflare-Workers") return found;
  throw new SetupError(
    "codeMode() needs worker threads, without which a script could not be stopped, and this runtime has none. " +
      "Run it on Node, Bun or Deno, and reach it from here over MCP.",
  );
}

/**
 * Lends `work` a thread of its own, so that ending the thread harms no other script.
 * With `skipsQueue`, it does not wait even if the most threads are in use.
 */
export async function withThread<T>(
  signal: AbortSignal,
  skipsQueue: boolean,
  work: (thread: Thread) => Promise<T>,
): Promise<T> {
  const place = skipsQueue ? undefined : places.take();
  let thread: Thread | undefined;
  try {
    if (place?.admitted) await within(place.admitted, [signal], Infinity);
    thread = idle.pop() ?? new Thread();
    await within(thread.wake(), [signal], Infinity);
    return await within(work(thread), [signal], Infinity);
  } finally {
    thread?.rest();
    place?.leave();
  }
}

type Listener = { resolve(report: Report | undefined): void; reject(error: unknown): void };

/** A worker thread that runs one script at a time. */
export class Thread {
  // The host's flags and environment could load its own code into the thread, and are none of a script's business.
  readonly #worker = new (workerClass())(THREAD_PROGRAM, {
    eval: true,
    execArgv: [],
    env: {},
    name: "toolhaft script",
  });
  #listener: Listener | undefined;
  readonly #ready = this.#nextMessage();
  #death: Error | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor() {
    this.#worker.on("message", (report: Report) => this.#takeListener()?.resolve(report));
    this.#worker.on("error", (error: Error) => this.#end(error));
    this.#worker.on("exit", () => this.#end());
  }

  wake(): Promise<unknown> {
    clearTimeout(this.#timer);
    this.#worker.ref();
    return this.#ready;
  }

  /** Gives the script's report, or ends the thread and gives nothing if none has come after `patience` milliseconds. */
  ask(message: Start | Reply, patience: number): Promise<Report | undefined> {
    if (this.#death) return Promise.reject(this.#death);
    const report = this.#nextMessage();
    const listener = this.#listener;
    const giveUp = (): void => {
      if (this.#listener !== listener) return;
      this.#takeListener()?.resolve(undefined);
      this.#end();
    };
    // If the host itself was busy, a report that came in time is read in the turn after the timer.
    this.#timer = setTimeout(() => nextTurn(giveUp), Math.min(patience, LONGEST_TIMER));
    this.#worker.postMessage(message);
    return report;
  }

  /** Keeps the thread for another script, unless it is still computing. An idle thread does not keep the process alive. */
  rest(): void {
    if (this.#listener ?? this.#death) return this.#end();
    this.#worker.postMessage({ type: "drop" } satisfies Drop);
    this.#worker.unref();
    this.#timer = setTimeout(() => this.#end(), IDLE_LIFE);
    this.#timer.unref?.();
    idle.push(this);
  }

  #nextMessage(): Promise<Report | undefined> {
    return new Promise((resolve, reject) => (this.#listener = { resolve, reject }));
  }

  #takeListener(): Listener | undefined {
    const listener = this.#listener;
    this.#listener = undefined;
    clearTimeout(this.#timer);
    return listener;
  }

  #end(cause?: Error): void {
    if (this.#death) return;
    this.#death = new Error("The thread of the script has ended.", { cause });
    this.#takeListener()?.reject(this.#death);
    if (idle.includes(this)) idle.splice(idle.indexOf(this), 1);
    void this.#worker.terminate();
  }
}
