import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-base";
import fc from "fast-check";
import { CallError, type Effect, runtime, textOf, tool, toolbox, ToolError, type ToolEvent } from "toolhaft";
import { otel } from "toolhaft/otel";
import { expect, test } from "vitest";
import { z } from "zod";
import { call, codeOf, durableStore, gate, until, useRedis } from "./harness.js";

const fleet = useRedis();
const read = { description: "Reads.", effect: "read" } as const;
const write = { description: "Writes." } as const;
const fail = (error: Error) => (): never => {
  throw error;
};

function hanging(effect: Effect, timeout: number) {
  const seen: { signal?: AbortSignal } = {};
  const waits = tool({
    ...write,
    name: "waits",
    effect,
    timeout,
    inject: { signal: runtime.signal },
    execute: (_input, { signal }) => ((seen.signal = signal), gate().opened),
  });
  return { seen, box: toolbox([waits], { store: durableStore() }) };
}

test("queued tools have the specs of their toolbox, and connect to nothing until they are called", async () => {
  const box = toolbox([
    tool({
      ...read,
      name: "a",
      input: z.object({ id: z.string() }),
      output: z.string(),
      tags: ["x"],
      execute: () => "",
    }),
    tool({ ...write, name: "b", deferred: true, execute: () => "" }),
  ]).prefix("shop_");
  const remote = toolbox(fleet.tools(box));
  expect(remote.specs()).toEqual(box.specs());
  expect(await remote.search("writes")).toEqual(await box.search("writes"));
  expect(await fleet.client().info("clients")).toContain("connected_clients:1\r");
});

test("a queued call gives the result that a local one gives, however it ends", async () => {
  const image = { type: "image", mediaType: "image/png", data: "AAAA" } as const;
  const box = toolbox(
    [
      tool({ ...read, name: "text", input: z.object({ count: z.number() }), execute: ({ count }) => ({ count }) }),
      tool({ ...read, name: "single", input: z.string(), execute: (text) => text.toUpperCase() }),
      tool({ ...write, name: "nothing", execute: () => {} }),
      tool({
        ...write,
        name: "media",
        execute: () => [1],
        toModel: () => [{ type: "text", text: "One." } as const, image],
      }),
      tool({ ...read, name: "long", maxOutput: 10, execute: () => "x".repeat(100) }),
      tool({ ...write, name: "refuses", execute: fail(new ToolError("No such order.")) }),
      tool({ ...write, name: "reworded", handleToolError: "Try later.", execute: fail(new ToolError("No.")) }),
      tool({ ...read, name: "read_throws", execute: fail(new Error("password")) }),
      tool({ ...write, name: "write_throws", execute: fail(new Error("password")) }),
      tool({ ...write, name: "bad_output", output: z.number(), execute: () => "one" }),
    ],
    { store: durableStore() },
  );
  fleet.worker(box);
  const calls = [
    call("text", '{"count": "3",}'),
    call("text", { count: [] }),
    call("single", { input: "a" }),
    ...box
      .specs()
      .slice(2)
      .map(({ name }) => call(name)),
  ];
  const local = await box.executeAll(calls);
  expect(new Set(local.map(codeOf)).size).toBe(6);
  expect(await toolbox(fleet.tools(box)).executeAll(calls)).toEqual(local);
  expect(fleet.errors.filter(({ cause }) => cause instanceof Error && cause.message === "password")).toHaveLength(2);
});

test("any JSON crosses the queue and comes back unchanged", async () => {
  const input = z.object({ value: z.unknown() });
  const box = toolbox([tool({ ...read, name: "echo", input, execute: (given) => given })]);
  fleet.worker(box);
  const remote = toolbox(fleet.tools(box));
  const sameBothWays = fc.asyncProperty(fc.jsonValue({ stringUnit: "binary", maxDepth: 4 }), async (value) => {
    const sent = call("echo", JSON.stringify({ value }));
    expect(await remote.execute(sent)).toEqual(await box.execute(sent));
  });
  await fc.assert(sameBothWays, { seed: 9, numRuns: 200 });
});

test("the worker transforms the raw JSON once, and the artifact comes back in its JSON form", async () => {
  const input = z.object({
    cents: z.number().transform((euros) => euros * 100),
    day: z.string().transform((day) => new Date(day)),
  });
  const box = toolbox([
    tool({ ...read, name: "price", input, execute: ({ cents, day }) => ({ cents, day, year: day.getUTCFullYear() }) }),
  ]);
  fleet.worker(box);
  const [price] = fleet.tools(box);
  expect(await price?.invoke({ cents: 2, day: "2030-01-02" })).toEqual({
    cents: 200,
    day: "2030-01-02T00:00:00.000Z",
    year: 2030,
  });
});

test("results too large for a Redis channel arrive whole, and the caller's smaller budget holds", async () => {
  let runs = 0;
  const box = toolbox([tool({ ...read, name: "dump", execute: () => (runs++, "x".repeat(20_000_000)) })]);
  fleet.worker(box);
  const result = await toolbox(fleet.tools(box), { limits: { outputChars: 5 } }).execute(call("dump"));
  expect(textOf(result)).toBe("xxxxx\n[Truncated: showing the first 5 of 20000000 characters.]");
  expect(result.status === "ok" && (result.artifact as string).length).toBe(20_000_000);
  expect(runs).toBe(1);
  expect(await fleet.client().keys("*parked*")).toEqual([]);
});

test("invoke and a policy of false throw on the caller's side, without the worker's error text", async () => {
  const box = toolbox(
    [
      tool({ ...write, name: "refuses", execute: fail(new ToolError("No such order.")) }),
      tool({ ...write, name: "breaks", handleUnexpectedError: false, execute: fail(new Error("password")) }),
    ],
    { store: durableStore() },
  );
  fleet.worker(box);
  const tools = fleet.tools(box);
  await expect(tools[0]?.invoke({})).rejects.toBeInstanceOf(ToolError);
  const thrown: unknown = await toolbox(tools)
    .execute(call("breaks"))
    .catch((error: unknown) => error);
  expect(thrown).toBeInstanceOf(CallError);
  expect(thrown).toMatchObject({ code: "outcome_unknown", message: expect.not.stringContaining("password") });
});

test("progress arrives in order between one start and one end, and labels cross to the worker", async () => {
  const [here, there]: [ToolEvent[], ToolEvent[]] = [[], []];
  const steps = tool({
    ...read,
    name: "steps",
    inject: { info: runtime.call, callId: runtime.callId },
    async *execute(_input, { info, callId }) {
      for (let step = 0; step < 50; step++) yield { step };
      yield 1n;
      return { callId, tags: info.tags, metadata: info.metadata };
    },
  });
  const box = toolbox([steps], { onEvent: (event) => there.push(event) });
  fleet.worker(box);
  const options = {
    onEvent: (event: ToolEvent) => here.push(event),
    tags: ["eu"],
    metadata: { plan: "gold", size: 1n },
  };
  const result = await toolbox(fleet.tools(box)).prefix("far_").execute(call("far_steps"), options);

  expect(result).toMatchObject({
    name: "far_steps",
    artifact: { callId: "call_1", tags: ["eu"], metadata: { plan: "gold" } },
  });
  const progress = Array.from({ length: 50 }, (_, step) => ({ step }));
  expect(here.map((event) => (event.type === "call_progress" ? event.data : event.type))).toEqual([
    "call_start",
    ...progress,
    "call_end",
  ]);
  expect(there[0]?.parentId).toBe(here[0]?.id);
});

test("the worker's span is a child of the caller's, in one trace", async () => {
  const [here, there] = [new InMemorySpanExporter(), new InMemorySpanExporter()];
  const tracing = (exporter: InMemorySpanExporter) =>
    otel(new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).getTracer("test"));
  const box = toolbox([tool({ ...read, name: "traced", execute: () => "" })], { onEvent: tracing(there) });
  fleet.worker(box);
  await toolbox(fleet.tools(box), { onEvent: tracing(here) }).execute(call("traced"));
  const [parent] = here.getFinishedSpans();
  const { traceId, spanId } = parent?.spanContext() ?? { traceId: "none", spanId: "none" };
  expect(there.getFinishedSpans()).toMatchObject([{ parentSpanContext: { traceId, spanId, isRemote: true } }]);
});

test.each([
  ["read", "aborted"],
  ["write", "outcome_unknown"],
] as const)("cancelling a running %s aborts its signal on the worker, and gives %s", async (effect, code) => {
  const { box, seen } = hanging(effect, 60_000);
  fleet.worker(box);
  const controller = new AbortController();
  const result = toolbox(fleet.tools(box)).execute(call("waits"), { signal: controller.signal });
  await until(() => seen.signal);
  controller.abort();
  expect(codeOf(await result)).toBe(code);
  await until(() => seen.signal?.aborted);
});

test.each([
  ["read", "timeout"],
  ["write", "outcome_unknown"],
] as const)("a running %s that passes its deadline times out on the worker too, and gives %s", async (effect, code) => {
  const { box, seen } = hanging(effect, 1500);
  await fleet.worker(box).ready;
  expect(codeOf(await toolbox(fleet.tools(box)).execute(call("waits")))).toBe(code);
  await until(() => seen.signal?.aborted);
  expect(seen.signal?.reason).toMatchObject({ name: "TimeoutError" });
});

test("retries happen on the worker, and each attempt has the whole timeout", async () => {
  const flaky = tool({
    ...read,
    name: "flaky",
    timeout: 1000,
    retry: { attempts: 3 },
    inject: { info: runtime.call },
    execute: (_input, { info }) => (info.attempt < 3 ? gate().opened : info.attempt),
  });
  const box = toolbox([flaky]);
  await fleet.worker(box).ready;
  expect(await fleet.tools(box)[0]?.invoke({})).toBe(3);
});

test("the toolbox's middleware and cache work on the worker, once a call", async () => {
  const counts = { middleware: 0, runs: 0 };
  const cached = tool({ ...read, name: "cached", cache: { ttl: 60_000 }, execute: () => ++counts.runs });
  const box = toolbox([cached], { middleware: [(given, next) => (counts.middleware++, next(given))] });
  fleet.worker(box);
  const remote = toolbox(fleet.tools(box));
  await remote.execute(call("cached"));
  expect(await remote.execute(call("cached"))).toMatchObject({ artifact: 1, replayed: true });
  expect(counts).toEqual({ middleware: 2, runs: 1 });
});

test("a worker runs no more jobs at once than its concurrency, and finished jobs are cleared", async () => {
  const counts = { running: 0, most: 0 };
  const full = gate();
  async function execute(): Promise<void> {
    counts.most = Math.max(counts.most, ++counts.running);
    if (counts.running === 3) setTimeout(() => full.open(), 200);
    await full.opened;
    counts.running--;
  }
  const box = toolbox([tool({ ...read, name: "busy", execute })]);
  const worker = fleet.worker(box, { concurrency: 3 });
  await fleet.tools(box)[0]?.batch(Array.from({ length: 30 }, () => ({})));
  await worker.close();
  expect(counts.most).toBe(3);
  const left = await fleet.client().keys(`bull:${fleet.queue}:*`);
  expect(left.filter((key) => !/:(id|meta|events|marker|stalled|stalled-check)$/.test(key))).toEqual([]);
});

test("a rate limit holds over all workers, and a job that it holds past its deadline never starts", async () => {
  let runs = 0;
  const box = toolbox([tool({ ...read, name: "limited", timeout: 2000, execute: () => ++runs })]);
  const limiter = { max: 3, duration: 600_000 };
  await Promise.all([fleet.worker(box, { limiter }).ready, fleet.worker(box, { limiter }).ready]);
  const results = await toolbox(fleet.tools(box)).executeAll(Array.from({ length: 5 }, () => call("limited")));
  expect(results.map(codeOf).sort()).toEqual(["ok", "ok", "ok", "timeout", "timeout"]);
  expect(runs).toBe(3);
});
