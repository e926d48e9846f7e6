import { setImmediate } from "node:timers/promises";
import type { Job, JobJson, Worker, WorkerOptions } from "bullmq";
import {
  callQuietly,
  type Holding,
  type Inventory,
  type NoContext,
  requireInventory,
  type Toolbox,
  valuesFor,
} from "../../core.js";
import { within } from "../../protocol/waiting.js";
import { SetupError } from "../../protocol/errors.js";
import { isRecord } from "../../protocol/json.js";
import { ANY, checkOptions, FLAG, FUNCTION, type Rule } from "../../protocol/check-options.js";
import { isCount, MILLISECONDS, NAME } from "./option-rules.js";
import { bullmq, connector, ignore, type RedisConnection } from "./connection.js";
import { DEFAULT_QUEUE } from "./messages.js";
import { Processor } from "./processor.js";
import { drainOnSigterm } from "./sigterm.js";
import { checkQueueable, checkServable } from "./stays-local.js";

type Rebuild<Context> = (actor: string) => Holding<Context> | Promise<Holding<Context>>;

export type ToolWorkerOptions<Context = NoContext> = {
  connection: RedisConnection;
  /** The default is "toolhaft". */
  queue?: string;
  /** Jobs that this worker runs at once. The default is 16. */
  concurrency?: number;
  /** At most `max` jobs each `duration` milliseconds, over all the queue's workers. Give each the same. */
  limiter?: { max: number; duration: number };
  /** Milliseconds after which a silent worker counts as lost. The default is the store's lease, or 30,000. */
  lease?: number;
  /** Accepts tools that have a `lock`, which then holds within this worker alone. */
  lockPerWorker?: boolean;
  /** `false` leaves SIGTERM to you. */
  drainOnSigterm?: boolean;
  /** Hears unexpected errors, unreadable jobs and outages. The default is `console.error`. */
  onError?: (error: Error) => unknown;
} & (NoContext extends Context ? { context?: Rebuild<Context> } : { context: Rebuild<Context> });

export type ToolWorker = {
  /** Resolves once the worker has reached Redis, which it keeps trying to do. */
  readonly ready: Promise<void>;
  /** Takes no more jobs, finishes those that are running, and closes its connections. */
  close(): Promise<void>;
};

const OWNER = "toolWorker()";
const LAST_WORDS = 2000;
const QUIET_AFTER_ERROR = 30_000;

const RULES: Record<keyof ToolWorkerOptions, Rule> = {
  connection: ANY,
  context: [FUNCTION[0], "a function from the actor's string to the values"],
  queue: NAME,
  concurrency: [isCount, "a positive whole number"],
  limiter: [
    (value) => isRecord(value) && isCount(value.max) && isCount(value.duration),
    "{ max: jobs, duration: milliseconds }",
  ],
  lease: MILLISECONDS,
  lockPerWorker: FLAG,
  drainOnSigterm: FLAG,
  onError: FUNCTION,
};

/** Starts a worker that runs the calls which `queuedTools` sends. It makes each call's context from the actor. */
export function toolWorker<Context>(box: Toolbox<Context>, options: ToolWorkerOptions<NoInfer<Context>>): ToolWorker {
  const inside = requireInventory(box, OWNER);
  checkOptions(OWNER, options, RULES);
  const { context, queue = DEFAULT_QUEUE, concurrency = 16, limiter, onError = console.error } = options;
  const { lease = Number.isFinite(inside.store.lease) ? Math.ceil(inside.store.lease) : 30_000 } = options;
  const { WaitingError } = bullmq(OWNER);
  const connect = connector(OWNER, options.connection);
  checkQueueable(inside, options.lockPerWorker);
  checkServable(inside);
  if (!context) checkNeedsNoContext(inside);

  const report = (error: Error): void => callQuietly(onError, error);
  const processor = new Processor({ inside, context, report }, connect, queue, lease);
  let closing: Promise<void> | undefined;

  async function process(job: Job<unknown>, token?: string): Promise<void> {
    if (!closing) return processor.process(job);
    // It was being fetched when the drain began.
    await job.moveToWait(token);
    throw new WaitingError();
  }

  const worker = startWorker(queue, process, {
    connection: processor.link.commands,
    concurrency,
    limiter,
    lockDuration: lease,
    stalledInterval: Math.ceil(lease / 4),
    // A job that BullMQ failed by itself would tell its caller nothing, so the processor counts the losses.
    maxStalledCount: Number.MAX_SAFE_INTEGER,
    runRetryDelay: 500,
    removeOnComplete: { count: 0 },
    removeOnFail: { count: 100 },
  });
  worker.on("failed", (_job, error) => report(error));
  worker.on(
    "error",
    sparingly((error) => closing ?? report(error)),
  );

  const close = (): Promise<void> => (closing ??= drain(worker, processor).finally(stopListening));
  const stopListening = options.drainOnSigterm === false ? ignore : drainOnSigterm(close);
  const ready = Promise.all([worker.waitUntilReady(), processor.link.listening]).then(ignore);
  ready.catch(ignore);
  return { ready, close };
}

function checkNeedsNoContext(inside: Inventory): void {
  for (const entry of inside.entries.values()) {
    try {
      valuesFor(inside, entry, undefined);
    } catch (cause) {
      const fix = "Give the worker { context: (actor) => values } (--context FILE)";
      throw new SetupError(
        `Tool "${entry.spec.name}" injects host values, and only the actor's string crosses the queue. ${fix}.`,
        { cause },
      );
    }
  }
}

function startWorker(
  queue: string,
  process: (job: Job<unknown>, token?: string) => Promise<void>,
  options: WorkerOptions,
): Worker {
  class TolerantWorker extends bullmq(OWNER).Worker {
    // BullMQ would throw on data that is not JSON before any processor saw it, and hand that job out for ever.
    protected override createJob(json: JobJson, id: string): Job {
      try {
        return super.createJob(json, id);
      } catch {
        return super.createJob({ ...json, data: "{}" }, id);
      }
    }
  }
  return new TolerantWorker(queue, process, options);
}

/** BullMQ's own graceful close waits for Redis with no limit, so the waiting is done here. */
async function drain(worker: Worker, processor: Processor): Promise<void> {
  await worker.pause(true);
  do {
    await processor.settled();
    // Once BullMQ has sent its last commands, a ping comes back after their replies.
    await setImmediate();
    if (processor.link.isUp) await within(processor.link.commands.ping(), [], LAST_WORDS).catch(ignore);
  } while (!processor.isIdle);
  await within(worker.close(true), [], LAST_WORDS).catch(ignore);
  processor.close();
}

/** An outage raises the same error at every try to reconnect. */
function sparingly(report: (error: Error) => unknown): (error: Error) => void {
  let latest = { message: "", at: -Infinity };
  return (error) => {
    if (error.message === latest.message && performance.now() - latest.at < QUIET_AFTER_ERROR) return;
    latest = { message: error.message, at: performance.now() };
    report(error);
  };
}
