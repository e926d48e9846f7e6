import { Queue } from "bullmq";
import { Cluster } from "ioredis";
import { type Effect, fromContext, runtime, SetupError, textOf, tool, toolbox } from "toolhaft";
import { queuedTools, toolWorker } from "toolhaft/bullmq";
import { expect, onTestFinished, test } from "vitest";
import { call, codeOf, durableStore, gate, until, useRedis } from "./harness.js";

const fleet = useRedis();

function counting(effect: Effect, timeout: number, work: () => unknown = () => "done") {
  const seen = { runs: 0 };
  const job = tool({ name: "job", description: "Works.", effect, timeout, execute: () => (seen.runs++, work()) });
  const ping = tool({ name: "ping", description: "Answers.", effect: "read", execute: () => "pong" });
  return { seen, box: toolbox([job, ping], { store: durableStore() }) };
}

function rawQueue(): Queue {
  const queue = new Queue(fleet.queue, { connection: fleet.client() });
  onTestFinished(() => queue.close());
  return queue;
}

test("with no worker a write times out as not run, leaves the queue and frees its key", async () => {
  const { box, seen } = counting("write", 1000);
  const tools = fleet.tools(box);
  const remote = toolbox(tools);
  const result = await remote.execute(call("job"), { key: "k" });
  expect(codeOf(result)).toBe("timeout");
  expect(textOf(result)).toBe(
    'The call to "job" timed out after 1000 ms while waiting for a worker, so it did not run.',
  );
  await tools.close();
  expect(await rawQueue().getWaitingCount()).toBe(0);

  await fleet.worker(box).ready;
  expect(codeOf(await remote.execute(call("job"), { key: "k" }))).toBe("ok");
  expect(seen.runs).toBe(1);
});

test.each([
  ["read", "timed out"],
  ["write", "timed out"],
  ["write", "was cancelled"],
] as const)("a %s that %s never starts, even if its job is still in the queue", async (effect, how) => {
  const { box, seen } = counting(effect, how === "timed out" ? 1000 : Infinity);
  const controller = new AbortController();
  const remote = toolbox(fleet.tools(box));
  const result = remote.execute(call("job"), { signal: controller.signal });
  const queue = rawQueue();
  await until(() => queue.getWaitingCount());
  const [job] = await queue.getWaiting();
  if (how === "was cancelled") controller.abort();
  expect(codeOf(await result)).toBe(how === "timed out" ? "timeout" : "aborted");

  await queue.add("job", job?.data);
  fleet.worker(box, { concurrency: 1 });
  expect(codeOf(await remote.execute(call("ping")))).toBe("ok");
  expect(seen.runs).toBe(0);
  expect(await box.unknownOutcomes()).toEqual([]);
});

test("a write whose caller has gone never starts, and leaves nothing in doubt", async () => {
  const { box, seen } = counting("write", Infinity);
  const controller = new AbortController();
  const tools = fleet.tools(box);
  void toolbox(tools).execute(call("job"), { signal: controller.signal });
  const queue = rawQueue();
  await until(() => queue.getWaitingCount());
  const [job] = await queue.getWaiting();
  controller.abort();
  await tools.close();

  await queue.add("job", job?.data);
  fleet.worker(box, { concurrency: 1 });
  expect(await fleet.tools(box)[1]?.invoke({})).toBe("pong");
  expect([seen.runs, await box.unknownOutcomes()]).toEqual([0, []]);
});

test("a read that has cost five workers is given up", async () => {
  const { box, seen } = counting("read", 60_000);
  const result = toolbox(fleet.tools(box)).execute(call("job"));
  const queue = rawQueue();
  await until(() => queue.getWaitingCount());
  const [job] = await queue.getWaiting();
  // BullMQ's count of the times that the job stalled.
  await fleet.client().hset(queue.toKey(job?.id as string), "stc", 5);
  fleet.worker(box);
  expect([codeOf(await result), seen.runs]).toEqual(["unexpected_error", 0]);
});

test("a write whose deadline passes while the worker rebuilds its context is a timeout, and never starts", async () => {
  const { box, seen } = counting("write", 500);
  const release = gate();
  const worker = fleet.worker(box, { context: () => release.opened.then(() => ({})) });
  expect(codeOf(await toolbox(fleet.tools(box)).execute(call("job")))).toBe("timeout");
  release.open();
  await worker.close();
  expect(seen.runs).toBe(0);
});

test("with no Redis a write times out as not run, is not sent later, and calls work once Redis is back", async () => {
  const { box, seen } = counting("write", 500);
  await fleet.redis.halt();
  fleet.worker(box, { concurrency: 1 });
  const remote = toolbox(fleet.tools(box));
  const result = await remote.execute(call("job"));
  const waiting = remote.execute(call("ping"));
  await fleet.redis.start();
  expect(textOf(result)).toBe('The call to "job" timed out after 500 ms while waiting for Redis, so it did not run.');
  expect(result).toMatchObject({ error: { code: "timeout", cause: { code: "ECONNREFUSED" } } });
  expect(codeOf(await waiting)).toBe("ok");
  expect(seen.runs).toBe(0);
  expect(fleet.errors).toMatchObject([{ code: "ECONNREFUSED" }]);
});

test("a write that finishes while Redis is down, and Redis comes back empty, gives its result", async () => {
  const release = gate();
  const { box, seen } = counting("write", 60_000, () => release.opened.then(() => "done"));
  const first = fleet.worker(box);
  const result = toolbox(fleet.tools(box)).execute(call("job"));
  await until(() => seen.runs);
  await fleet.redis.halt();
  release.open();
  await first.close();
  await fleet.redis.start();
  fleet.worker(box);
  expect(await result).toMatchObject({ status: "ok", artifact: "done" });
  expect(await result).not.toHaveProperty("replayed");
  expect(seen.runs).toBe(1);
});

test("a write that runs for several leases is not taken for lost", async () => {
  const { box, seen } = counting("write", 60_000, () => new Promise((resolve) => setTimeout(resolve, 3500)));
  fleet.worker(box, { lease: 1000 });
  expect(codeOf(await toolbox(fleet.tools(box)).execute(call("job")))).toBe("ok");
  expect(seen.runs).toBe(1);
});

test("a job for an unknown tool, for another effect or with a malformed payload fails alone", async () => {
  const queue = rawQueue();
  for (const data of [null, "text", { format: 1 }, { format: 99, name: "ping" }]) await queue.add("ping", data);
  const broken = await queue.add("ping", {});
  await fleet.client().hset(queue.toKey(broken.id as string), "data", "{not json");
  const { box, seen } = counting("read", 60_000);
  fleet.worker(box, { concurrency: 1 });

  const newer = toolbox([
    counting("write", 60_000).box,
    tool({ name: "newer", description: "Writes.", execute: () => "" }),
  ]);
  const results = await toolbox(fleet.tools(newer)).executeAll([call("newer"), call("job"), call("ping")]);
  expect(results.map(codeOf)).toEqual(["unknown_tool", "unexpected_error", "ok"]);
  expect(seen.runs).toBe(0);
  expect(await queue.getFailedCount()).toBe(5);
  expect(fleet.errors).toHaveLength(6);
});

test("a worker that is closing finishes its job and leaves the next to another", async () => {
  const release = gate();
  const { box, seen } = counting("write", 60_000, () => release.opened);
  const worker = fleet.worker(box);
  const remote = toolbox(fleet.tools(box));
  const running = remote.execute(call("job"));
  await until(() => seen.runs);
  const closed = worker.close();
  const next = remote.execute(call("job"));
  const queue = rawQueue();
  await until(async () => (await queue.getJobCountByTypes("waiting", "active")) === 2);
  release.open();
  await closed;
  expect([codeOf(await running), seen.runs, await queue.getActiveCount()]).toEqual(["ok", 1, 0]);
  fleet.worker(box);
  expect(codeOf(await next)).toBe("ok");
});

test("a connection may be options or a client, which stays open", async () => {
  const { box } = counting("read", 60_000);
  const client = fleet.client();
  const worker = fleet.worker(box, { connection: client });
  const tools = queuedTools(box, { connection: { host: "127.0.0.1", port: fleet.redis.port }, queue: fleet.queue });
  expect(await tools[1]?.invoke({})).toBe("pong");
  await Promise.all([tools.close(), worker.close()]);
  await until(async () => (await client.info("clients")).includes("connected_clients:1\r"));
});

const base = { name: "odd", description: "Reads.", effect: "read", execute: () => "" } as const;

test.each([
  ["a lock", tool({ ...base, lock: () => "one" }), /"odd" has a "lock"/],
  ["a required run", tool({ ...base, inject: { run: runtime.run.required() } }), /"odd" requires runtime.run/],
])("both sides refuse a tool with %s", (_what, odd, message) => {
  expect(() => fleet.tools(toolbox([odd]))).toThrow(message);
  expect(() => fleet.worker(toolbox([odd]))).toThrow(message);
});

test.each([
  ["a write on a memory store", tool({ ...base, effect: "write" }), /"odd" is a write, and a memory store/],
  ["a required bus that is not there", tool({ ...base, inject: { bus: runtime.bus.required() } }), /redisBus/],
  [
    "host values with no context function",
    tool({ ...base, inject: { db: fromContext<string>() } }),
    /context: \(actor\)/,
  ],
])("a worker refuses %s", (_what, odd, message) => {
  expect(() => fleet.worker(toolbox([odd]))).toThrow(message);
});

test("with lockPerWorker a lock holds within the worker, and an optional run is absent", async () => {
  let running = 0;
  const locked = tool({
    ...base,
    lock: () => "one",
    inject: runtime,
    async execute(_input, { run }) {
      const atOnce = ++running;
      await new Promise((resolve) => setTimeout(resolve, 20));
      running--;
      return `${atOnce} ${typeof run}`;
    },
  });
  const box = toolbox([locked]);
  fleet.worker(box, { lockPerWorker: true });
  expect(await fleet.tools(box, { lockPerWorker: true })[0]?.batch([{}, {}, {}])).toEqual(Array(3).fill("1 undefined"));
});

test("bad options are refused by name, and a URL is never quoted", () => {
  const box = toolbox([tool(base)]);
  const { url, port } = fleet.redis;
  const cases: [object | undefined, RegExp][] = [
    [undefined, /options as an object/],
    [{}, /needs a connection/],
    [{ connection: `:hunter2@127.0.0.1:${port}` }, /^(?!.*hunter2).*Redis URL/],
    [{ connection: { url, keyPrefix: "a" } }, /keyPrefix/],
    [{ connection: new Cluster([{ host: "127.0.0.1", port }], { lazyConnect: true }) }, /Cluster/],
    [{ connection: url, queue: "a:b" }, /invalid "queue"/],
    [{ connection: url, qeue: "a" }, /no option "qeue"/],
  ];
  for (const [options, message] of cases) {
    for (const start of [queuedTools, toolWorker]) expect(() => start(box, options as never)).toThrow(message);
  }
  for (const options of [{ concurrency: 0 }, { limiter: { max: 1 } }, { lease: Infinity }, { context: {} }]) {
    expect(() => fleet.worker(box, options as never)).toThrow(SetupError);
  }
  expect(() => queuedTools([tool(base)] as never, { connection: url })).toThrow(/takes a toolbox/);
});
