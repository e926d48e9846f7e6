// Queued calls beside bare BullMQ, and how they scale. It starts Redis, and each worker is this file again.
import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { Queue, QueueEvents, Worker } from "bullmq";
import { tool, toolbox } from "toolhaft";
import { z } from "zod";
import { startRedis } from "../test/support/redis.js";
import { type Contender, measure, report } from "./measure.js";

const IN_FLIGHT = 64;
const input = z.object({ number: z.number() });
const box = toolbox([
  tool({ name: "double", description: "Doubles.", effect: "read", input, execute: ({ number }) => number * 2 }),
  tool({
    name: "wait",
    description: "Doubles slowly.",
    effect: "read",
    input,
    execute: ({ number }) => sleep(50, number * 2),
  }),
]);

function start(...role: string[]): ChildProcess {
  return fork(fileURLToPath(import.meta.url), role).on("exit", (status) => {
    if (status !== 0) process.exit(1);
  });
}

async function serve(url: string, queue: string, concurrency: number): Promise<void> {
  const { toolWorker } = await import("toolhaft/bullmq");
  if (queue === "bare") {
    const double = async ({ data }: { data: { number: number } }): Promise<number> => data.number * 2;
    await new Worker(queue, double, { connection: { url }, concurrency }).waitUntilReady();
  } else await toolWorker(box, { connection: url, queue, concurrency }).ready;
  process.on("disconnect", () => process.exit()).send?.("ready");
}

/** One operation is a whole batch, so that a slow first call cannot leave a round with fewer calls than lanes. */
function inLanes(lanes: number, batch: number, double: (number: number) => Promise<unknown>): Contender {
  return async (batches) => {
    const count = batches * batch;
    let next = 0;
    async function lane(): Promise<void> {
      for (let number = next++; number < count; number = next++) {
        if ((await double(number)) !== number * 2) throw new Error("A call gave a wrong answer.");
      }
    }
    await Promise.all(Array.from({ length: lanes }, lane));
  };
}

async function compare(): Promise<void> {
  const { queuedTools } = await import("toolhaft/bullmq");
  const redis = await startRedis();
  const connection = { url: redis.url };
  const fleet = [
    ["bare", IN_FLIGHT],
    ["reads", IN_FLIGHT],
    ["one", 4],
    ...Array.from({ length: 4 }, () => ["four", 4]),
  ];
  const workers = fleet.map((settings) => start("serve", redis.url, ...settings.map(String)));
  await Promise.all(workers.map((worker) => once(worker, "message")));

  const queue = new Queue("bare", { connection }).setMaxListeners(0);
  const events = new QueueEvents("bare", { connection }).setMaxListeners(0);
  await events.waitUntilReady();
  // waitUntilFinished fails for a job that is removed too soon, so some are kept.
  const bare = async (number: number): Promise<unknown> =>
    (await queue.add("double", { number }, { removeOnComplete: 1000 })).waitUntilFinished(events);
  const queued = (queueName: string, name: string): ((number: number) => Promise<unknown>) => {
    const remote = toolbox(queuedTools(box, { connection, queue: queueName }));
    return async (number) => {
      const result = await remote.execute({ id: "call", name, arguments: `{"number":${number}}` });
      return result.status === "ok" && result.artifact;
    };
  };

  const rows = [];
  for (const [lanes, batch] of [
    [IN_FLIGHT, 1000],
    [1, 100],
  ] as const) {
    const contenders = { bare: inLanes(lanes, batch, bare), ours: inLanes(lanes, batch, queued("reads", "double")) };
    const times = await measure(contenders, { clock: "wall", rounds: 7, roundMilliseconds: 50 });
    rows.push({
      "In flight": lanes,
      "BullMQ, calls/s": (1e6 * batch) / times.bare,
      "Toolhaft, calls/s": (1e6 * batch) / times.ours,
      "Share of BullMQ, %": (100 * times.bare) / times.ours,
    });
  }
  report("Queued reads on one worker (target: 70%)", rows);

  const batch = 160;
  const contenders = {
    one: inLanes(IN_FLIGHT, batch, queued("one", "wait")),
    four: inLanes(IN_FLIGHT, batch, queued("four", "wait")),
  };
  const { one, four } = await measure(contenders, { clock: "wall", rounds: 3, roundMilliseconds: 50 });
  report("A tool that waits 50 ms, at a concurrency of 4 a worker (target: 3.2 times)", [
    { "One worker, calls/s": (1e6 * batch) / one, "Four workers, calls/s": (1e6 * batch) / four, Times: one / four },
  ]);

  await Promise.all([
    queue.close(),
    events.close(),
    ...workers.map((worker) => (worker.disconnect(), once(worker, "exit"))),
  ]);
  await redis.stop();
}

const [role, url = "", queue = "", concurrency] = process.argv.slice(2);
if (role === "serve") await serve(url, queue, Number(concurrency));
else await compare();
