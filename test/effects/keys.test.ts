import {
  fromContext,
  memoryStore,
  runtime,
  type Store,
  textOf,
  tool,
  toolbox,
  ToolError,
  type ToolOptions,
} from "toolhaft";
import { afterEach, describe, expect, it, vi } from "vitest";
import { z } from "zod";
import { artifactOf, callOf, gate, never, outcomeOf, sleep } from "../support/calls.js";

function setUp(body: () => unknown = () => ({ paid: true }), options: ToolOptions = {}, store?: Store) {
  const execute = vi.fn((_input: unknown, _injected: { key: string }) => body());
  const input = z.object({ a: z.number(), b: z.number().optional() });
  const inject = { user: fromContext<string>(), secret: fromContext<string>(), key: runtime.idempotencyKey };
  const pay = tool({ name: "pay", description: "Pays.", ...options, input, inject, execute });
  const box = toolbox([pay], { actor: ({ user }) => user, store }).provide({ secret: "hunter2" });
  const run = (key?: string, sent: string | object = { a: 1 }, user = "ann") =>
    box.execute(callOf("pay", sent), { key, context: { user } });
  return { execute, pay, box, run };
}
afterEach(() => void vi.useRealTimers());

describe("a key", () => {
  it("replays to a repeat, however its arguments are spelt, and to a racing one", async () => {
    const { run, execute } = setUp(() => sleep(5).then(() => ({ at: new Date(0) })));
    const [first, racing] = await Promise.all([run("k", '{"a":1,"b":2}'), run("k", '{"b":"2","a":1}')]);
    expect(first).not.toHaveProperty("replayed");
    expect(racing).toMatchObject({
      replayed: true,
      content: first.content,
      artifact: { at: "1970-01-01T00:00:00.000Z" },
    });
    expect(execute).toHaveBeenCalledTimes(1);
  });

  it("conflicts on other arguments, and is scoped to the actor and to a position", async () => {
    const { run, box, execute } = setUp();
    await run("k");
    expect(outcomeOf(await run("k", { a: 2 }))).toBe("key_conflict");
    await run("k", { a: 1 }, "bob");
    for (let again = 0; again < 2; again++)
      await box.executeAll([callOf("pay", { a: 1 }), callOf("pay", { a: 1 })], { key: "k", context: { user: "ann" } });
    expect(new Set(execute.mock.calls.map(([, { key }]) => key)).size).toBe(4);
    expect(execute).toHaveBeenCalledTimes(4);
  });

  it("needs an actor where tools inject host values, and one that names somebody", async () => {
    const { pay, run } = setUp();
    await expect(
      toolbox([pay]).execute(callOf("pay", { a: 1 }), { key: "k", context: { user: "ann", secret: "" } }),
    ).rejects.toThrow(/needs an actor/);
    await expect(run("k", { a: 1 }, "")).rejects.toThrow(/non-empty string/);
  });

  it.each([
    ["write", new ToolError("Declined."), "tool_error", 1],
    ["write", new Error("lost"), "outcome_unknown", 1],
    ["idempotent", new Error("lost"), "unexpected_error", 2],
    ["read", new ToolError("Not found."), "tool_error", 2],
  ] as const)("after a %s threw %s repeats as %s, with %d runs", async (effect, error, code, runs) => {
    const { run, execute } = setUp(() => Promise.reject(error), { effect });
    expect([outcomeOf(await run("k")), outcomeOf(await run("k"))]).toEqual([code, code]);
    expect(execute).toHaveBeenCalledTimes(runs);
  });

  it("stays free after a call that never started", async () => {
    const { run, box } = setUp();
    await run("k", { a: "x" });
    await box.execute(callOf("pay", { a: 5 }), { key: "k", context: { user: "ann" }, signal: AbortSignal.abort() });
    expect(await run("k")).not.toHaveProperty("replayed");
  });

  it("is pushed out of the memory store only by newer finished records", async () => {
    const { run, box } = setUp(
      undefined,
      { approval: (input) => (input as { a: number }).a > 1 },
      memoryStore({ capacity: 2 }),
    );
    await run("waits", { a: 2 });
    for (const key of ["1", "2", "3"]) await run(key);
    expect([(await run("2")).replayed, (await run("1")).replayed, (await box.approvals()).length]).toEqual([
      true,
      undefined,
      1,
    ]);
  });
});

describe("an unknown outcome", () => {
  it.each([
    [{ happened: true, value: "Receipt 7" }, "Receipt 7", 1],
    [{ happened: false }, "again", 2],
  ] as const)("is listed, and settled once with %o", async (settlement, text, runs) => {
    const bodies = [never, () => "again"];
    const { run, box, execute } = setUp(() => bodies.shift()?.(), { timeout: 5 });
    await run("k");
    const [unknown] = await box.unknownOutcomes();
    expect(unknown).toMatchObject({ id: execute.mock.calls[0]?.[1].key, actor: "ann", name: "pay", input: { a: 1 } });
    await box.settle(unknown!.id, settlement);
    await expect(box.settle(unknown!.id, settlement)).rejects.toThrow(/no unknown outcome/);
    expect([textOf(await run("k")), execute.mock.calls.length, await box.unknownOutcomes()]).toEqual([text, runs, []]);
  });
});

describe("a failing store", () => {
  const failingAt = (state: string): Store => {
    const inner = memoryStore({ lease: 20 });
    return {
      ...inner,
      put: (record, expected) =>
        record.state === state ? Promise.reject(new Error("down")) : inner.put(record, expected),
    };
  };

  it("before the claim keeps the tool from running", async () => {
    const { run, execute } = setUp(undefined, {}, failingAt("running"));
    expect(outcomeOf(await run("k"))).toBe("unexpected_error");
    expect(execute).not.toHaveBeenCalled();
  });

  it("after the tool ran still gives the value, and a repeat does not run", async () => {
    const { run, execute } = setUp(undefined, {}, failingAt("finished"));
    expect([artifactOf(await run("k")), outcomeOf(await run("k"))]).toEqual([{ paid: true }, "outcome_unknown"]);
    expect(execute).toHaveBeenCalledTimes(1);
  });

  it("that lets a lease lapse keeps the late claimant from overwriting", async () => {
    const { opened, open } = gate<string>();
    const { run } = setUp(() => opened, {}, { ...memoryStore({ lease: 200 }), renew: async () => false });
    const late = run("k");
    expect(outcomeOf(await run("k"))).toBe("outcome_unknown");
    open("late");
    expect([artifactOf(await late), outcomeOf(await run("k"))]).toEqual(["late", "outcome_unknown"]);
  });

  it("is never given a context value or an error's text", async () => {
    const inner = memoryStore();
    const put = vi.fn(inner.put.bind(inner));
    await setUp(() => Promise.reject(new Error("hunter2")), {}, { ...inner, put }).run("k");
    expect(put).toHaveBeenCalledTimes(2);
    expect(JSON.stringify(put.mock.calls)).not.toContain("hunter2");
  });
});

describe("the cache", () => {
  const cached = { effect: "read", cache: { ttl: 1000 } } as const;

  it("shares one run between concurrent misses, per actor and input, until its time is up", async () => {
    vi.useFakeTimers({ toFake: ["Date"] });
    const { run, execute } = setUp(() => sleep(2).then(() => ({ list: [1] })), cached);
    const [first] = await Promise.all([run(), run(), run(undefined, { a: 2 }), run(undefined, { a: 1 }, "bob")]);
    (artifactOf(first) as { list: number[] }).list.push(2);
    expect(await run()).toMatchObject({ replayed: true, artifact: { list: [1] } });
    expect(execute).toHaveBeenCalledTimes(3);
    vi.setSystemTime(Date.now() + 1000);
    await run();
    expect(execute).toHaveBeenCalledTimes(4);
  });

  it("keeps no failure, and one caller's abort is not another's", async () => {
    const bodies = [() => Promise.reject(new Error("flaky")), never, () => "value"];
    const { run, box } = setUp(() => bodies.shift()?.(), cached);
    await run();
    const leader = box.execute(callOf("pay", { a: 1 }), { context: { user: "ann" }, signal: AbortSignal.timeout(5) });
    expect((await Promise.all([leader, run()])).map(outcomeOf)).toEqual(["aborted", "ok"]);
  });

  it("is bounded", async () => {
    const { run } = setUp(undefined, cached);
    for (let a = 0; a <= 1000; a++) await run(undefined, { a });
    expect([(await run(undefined, { a: 1 })).replayed, (await run(undefined, { a: 0 })).replayed]).toEqual([
      true,
      undefined,
    ]);
  });
});

describe("a write that is settled as not having happened", () => {
  async function settled() {
    const store = memoryStore();
    let attempts = 0;
    const desk = setUp(() => (attempts++ ? "paid" : Promise.reject(new Error("lost"))), {}, store);
    await desk.run("k");
    const { id } = (await desk.box.unknownOutcomes())[0]!;
    await desk.box.settle(id, { happened: false, by: "auditor", reason: "Not in the ledger." });
    return {
      ...desk,
      id,
      settlement: async () => (JSON.parse((await store.get(id))!.data) as { settlement?: object }).settlement,
    };
  }

  it("keeps who settled it, before and after it runs again", async () => {
    const { run, box, id, settlement, execute } = await settled();
    const kept = { happened: false, by: "auditor", reason: "Not in the ledger.", at: expect.any(Number) as number };
    expect([await settlement(), await box.unknownOutcomes()]).toEqual([kept, []]);
    await expect(box.settle(id, { happened: true })).rejects.toThrow(/settled already/);
    expect((await Promise.all([run("k"), run("k")])).map(textOf)).toEqual(["paid", "paid"]);
    expect([await settlement(), execute.mock.calls.length]).toEqual([kept, 2]);
  });

  it("frees its key for other arguments too", async () => {
    const { run, settlement } = await settled();
    expect([outcomeOf(await run("k", { a: 2 })), await settlement()]).toEqual(["ok", undefined]);
  });
});

it("does not call a replayed write a plain failure when middleware throws over it", async () => {
  const { box, execute } = setUp();
  const broken = toolbox([box], {
    middleware: [(call, next) => next(call).then(() => Promise.reject(new Error("audit")))],
  });
  const run = async () =>
    outcomeOf(await broken.execute(callOf("pay", { a: 1 }), { key: "k", context: { user: "ann" } }));
  expect([await run(), await run(), execute.mock.calls.length]).toEqual(["outcome_unknown", "outcome_unknown", 1]);
});
