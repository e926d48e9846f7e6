import { setTimeout as sleep } from "node:timers/promises";
import { type Command, InvalidArgumentError, Option } from "commander";
import type { ToolWorkerOptions } from "../../adapters/bullmq/index.js";
import type { Toolbox, Values } from "../../core.js";
import { isRecord } from "../../protocol/json.js";
import { statusOf } from "../calls/describe.js";
import { untilInterrupted, UsageError } from "../exit.js";
import { type DocumentOptions, toolsArgument } from "../options.js";
import { note } from "../output.js";
import { messageOf, paintNote, printableLine } from "../text.js";

type Flags = Pick<ToolWorkerOptions, "queue" | "concurrency" | "lease" | "lockPerWorker"> &
  DocumentOptions & {
    redis?: string;
    store?: string;
    context?: string;
    resumeEvery?: number;
    rate?: ToolWorkerOptions["limiter"];
  };

const POSTGRES_URL = /^postgres(ql)?:\/\//;

export function workerCommand(program: Command): void {
  program
    .command("worker")
    .description("run the calls that queuedTools() sends, until SIGTERM or Ctrl-C")
    .addArgument(toolsArgument())
    .addOption(new Option("--redis <URL>", "the Redis server, as redis://HOST:PORT").env("REDIS_URL"))
    .addOption(
      new Option("--store <URL|FILE>", "the workers' shared store: a postgres:// URL, or a SQLite file").env(
        "TOOLHAFT_STORE",
      ),
    )
    .option("-c, --context <FILE>", "a module whose default export is (actor) => values; or fixed values")
    .option("--queue <NAME>", 'the queue to serve (default: "toolhaft")')
    .option("--concurrency <COUNT>", "jobs to run at once (default: 16)", count)
    .option("--rate <JOBS/MS>", "a limit over all of the queue's workers, such as 100/1000", rate)
    .option("--lease <MS>", "how long a silent worker is trusted (default: the store's lease)", count)
    .option("--lock-per-worker", "accept tools with a lock, which then holds within this worker alone")
    .option("--resume-every <MS>", "also resume the paused calls that are ready, this often", count)
    .action(work);
}

async function work(file: string, flags: Flags): Promise<void> {
  const { redis, store, context, rate: limiter, resumeEvery, baseUrl, headerEnv, queryEnv, ...options } = flags;
  if (!redis) throw new UsageError("Name the Redis server: give --redis redis://HOST:PORT, or set REDIS_URL.");
  const { toolWorker } = await import("../../adapters/bullmq/index.js");
  const box = await loadBox(file, store, options.lease, { baseUrl, headerEnv, queryEnv });
  const rebuild = context === undefined ? undefined : await loadRebuilder(context);
  if (resumeEvery !== undefined) await requireDurable(box);
  const worker = toolWorker(box, {
    ...options,
    limiter,
    connection: redis,
    context: rebuild,
    drainOnSigterm: false,
    onError: complain,
  });
  const interrupted = untilInterrupted();
  const stop = new AbortController();
  const resuming = resumeEvery && resumeOnTimer(box, rebuild, resumeEvery, stop.signal);
  void worker.ready.then(
    () => note(`Worker ready on queue "${options.queue ?? "toolhaft"}".`),
    () => {},
  );
  await interrupted;
  note("Finishing the running jobs. Signal again to stop at once.");
  stop.abort();
  await Promise.all([worker.close(), resuming]);
}

async function requireDurable(box: Toolbox<object>): Promise<void> {
  const { inventoryOf } = await import("../../core.js");
  if (!inventoryOf(box)?.store.durable)
    throw new UsageError("--resume-every needs the store in which calls pause. Add --store URL.");
}

/**
 * Calls `resumeReady` on a timer until `stop` aborts. A round that has begun is finished first, as a running job is.
 */
async function resumeOnTimer(
  box: Toolbox<object>,
  context: ((actor: string) => Promise<Values>) | undefined,
  interval: number,
  stop: AbortSignal,
): Promise<void> {
  while (!stop.aborted) {
    try {
      for (const result of await box.resumeReady({ context }))
        note(printableLine(`Resumed "${result.name}" (call ${result.callId}): ${statusOf(result)}.`));
    } catch (cause) {
      complain(new Error("Could not resume every call that is ready.", { cause }));
    }
    await sleep(interval, undefined, { signal: stop }).catch(() => {});
  }
}

async function loadBox(
  file: string,
  store: string | undefined,
  lease: number | undefined,
  document: DocumentOptions,
): Promise<Toolbox<object>> {
  const { loadTools } = await import("../load-tools.js");
  const isPostgres = store !== undefined && POSTGRES_URL.test(store);
  if (!isPostgres && store?.includes("://"))
    throw new UsageError("--store takes a postgres:// URL or the path of a SQLite file.");
  const { box, inside } = await loadTools(file, { ...document, store: isPostgres ? undefined : store });
  if (!isPostgres) return box;
  if (inside.declared.store) {
    throw new UsageError(`The toolbox in ${file} has a store of its own. Leave out --store, or take that one away.`);
  }
  const { importPeer } = await import("../../adapters/peer.js");
  const { postgresStore } = await import("../../stores/postgres/index.js");
  const { toolbox } = await import("../../core.js");
  const { default: pg } = await importPeer("pg", "--store with a postgres:// URL", () => import("pg"));
  const shared = postgresStore(new pg.Pool({ connectionString: store, connectionTimeoutMillis: 10_000 }), { lease });
  // A wrong URL should stop the worker now, and not fail each write that it takes.
  await shared.get("worker").catch((cause: unknown) => {
    throw new UsageError(`Cannot use the store of --store: ${messageOf(cause)}`, { cause });
  });
  return toolbox([box], { store: shared });
}

/** Other commands call a module's function once. A worker calls it for each job, with the job's actor. */
async function loadRebuilder(file: string): Promise<(actor: string) => Promise<Values>> {
  const { loadModule } = await import("../load-module.js");
  const { loadContext } = await import("../load-context.js");
  const exported = /\.[cm]?[jt]sx?$/i.test(file) ? (await loadModule(file)).default : undefined;
  if (typeof exported !== "function") {
    const values = await loadContext(file);
    return async () => values;
  }
  return async (actor) => {
    const values: unknown = await exported(actor);
    if (isRecord(values)) return values;
    throw new UsageError(`The default export of ${file} must return an object of values by name.`);
  };
}

function complain(error: Error): void {
  const cause = error.cause === undefined ? "" : ` ${messageOf(error.cause)}`;
  note(`${paintNote("red", "error:")} ${printableLine(messageOf(error) + cause)}`);
}

function count(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError("Give a positive whole number.");
  return Number(text);
}

function rate(text: string): Flags["rate"] {
  const [, max, duration] = /^([1-9]\d{0,8})\/([1-9]\d{0,8})$/.exec(text) ?? [];
  if (!max) throw new InvalidArgumentError("Give jobs and milliseconds, such as 100/1000.");
  return { max: Number(max), duration: Number(duration) };
}
