import { Queue } from "bullmq";
import { memoryStore, runtime, type Store, textOf, tool, toolbox } from "toolhaft";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { call, codeOf, durableStore, gate, until, useRedis } from "./harness.js";

const fleet = useRedis();

function paying(store: Store, work: () => unknown = () => "paid") {
  const keys: string[] = [];
  const pay = tool({
    name: "pay",
    description: "Pays.",
    input: z.object({ amount: z.number().default(1) }),
    inject: { key: runtime.idempotencyKey },
    execute: (_input, { key }) => (keys.push(key), work()),
  });
  return { keys, pay, box: toolbox([pay], { store }) };
}

test.each(["the workers' store", "a memory store each", "a durable store each"])(
  "callers with %s start a keyed write once",
  async (kind) => {
    const store = durableStore();
    const { box, keys } = paying(store);
    fleet.worker(box);
    fleet.worker(box);
    const storeFor = { "the workers' store": () => store, "a memory store each": memoryStore }[kind] ?? durableStore;
    const caller = () => toolbox(fleet.tools(box), { store: storeFor() });

    const results = await Promise.all(
      [caller(), caller(), caller()].map((each) => each.execute(call("pay"), { key: "k" })),
    );
    expect(results.map(codeOf)).toEqual(["ok", "ok", "ok"]);
    expect(results.filter(({ replayed }) => replayed)).toHaveLength(2);
    expect(codeOf(await caller().execute(call("pay", { amount: 2 }), { key: "k" }))).toBe("key_conflict");
    expect(keys).toHaveLength(1);
  },
);

test("a keyed read does not wait on itself when both sides have one memory store", async () => {
  const store = memoryStore();
  const inject = { tools: runtime.tools };
  const box = toolbox(
    [tool({ name: "sync", description: "Syncs.", effect: "idempotent", inject, timeout: 5000, execute: () => 1 })],
    { store },
  );
  fleet.worker(box);
  expect(codeOf(await toolbox(fleet.tools(box), { store }).execute(call("sync"), { key: "k" }))).toBe("ok");
});

test("the idempotency key is the one that a local call gets, and a bare call never replays", async () => {
  const store = durableStore();
  const { box, pay, keys } = paying(store);
  fleet.worker(box);
  const queued = fleet.tools(box);
  await toolbox([pay]).execute(call("pay"), { key: "k" });
  await toolbox(queued, { store }).execute(call("pay"), { key: "k" });
  await queued[0]?.invoke({}, { key: "mine" });
  await queued[0]?.invoke({}, { key: "mine" });
  expect(keys).toEqual([keys[0], keys[0], "mine", "mine"]);
});

test("an unkeyed write that Redis delivers again, while it runs and after, starts once", async () => {
  const release = gate();
  const store = durableStore();
  const { box, keys } = paying(store, () => release.opened.then(() => "paid"));
  let ended = 0;
  fleet.worker(toolbox([box], { onEvent: ({ type }) => type === "call_end" && ended++ }));
  const result = toolbox(fleet.tools(box)).execute(call("pay"));
  await until(() => keys.length);

  const queue = new Queue(fleet.queue, { connection: fleet.client() });
  onTestFinished(() => queue.close());
  const [job] = await queue.getActive();
  await queue.add("pay", job?.data);
  release.open();
  expect(await result).toEqual({
    callId: "call_1",
    name: "pay",
    status: "ok",
    artifact: "paid",
    content: [{ type: "text", text: "paid" }],
    repairs: [],
  });
  await queue.add("pay", job?.data);
  await until(() => ended === 3);
  expect(keys).toHaveLength(1);
});

test("a second delivery that cannot start does not report a running write as not run", async () => {
  const release = gate();
  const { box, keys } = paying(durableStore(), () => release.opened);
  fleet.worker(box, { context: () => (keys.length > 0 ? Promise.reject(new Error("down")) : {}) });
  const result = toolbox(fleet.tools(box)).execute(call("pay"));
  await until(() => keys.length);
  // A job whose lock is gone is handed out again.
  const client = fleet.client();
  const [id = ""] = await client.lrange(`bull:${fleet.queue}:active`, 0, 0);
  await client.multi().lpush(`bull:${fleet.queue}:wait`, id).zadd(`bull:${fleet.queue}:marker`, 0, "0").exec();
  await until(() => fleet.errors.length);
  release.open();
  expect(codeOf(await result)).toBe("ok");
});

test("an unknown outcome is listed under its idempotency key, and runs again once settled", async () => {
  const store = durableStore();
  let isBroken = true;
  const { box, keys } = paying(store, () => (isBroken ? Promise.reject(new Error("reset")) : "paid"));
  fleet.worker(box);
  const remote = toolbox(fleet.tools(box), { store });
  expect(codeOf(await remote.execute(call("pay"), { key: "k" }))).toBe("outcome_unknown");
  isBroken = false;
  expect(codeOf(await remote.execute(call("pay"), { key: "k" }))).toBe("outcome_unknown");
  const listed = await remote.unknownOutcomes();
  expect(listed.map(({ id }) => id)).toEqual([keys[0]]);
  for (const { id } of listed) await remote.settle(id, { happened: false });
  expect(codeOf(await remote.execute(call("pay"), { key: "k" }))).toBe("ok");
});

test("an idempotent call that is stopped while its sibling writes has an unknown outcome", async () => {
  const { pay, keys } = paying(memoryStore(), () => gate().opened);
  const inject = { tools: runtime.tools.required() };
  const parent = tool({
    name: "parent",
    description: "Pays.",
    effect: "idempotent",
    inject,
    execute: (_input, { tools }) => tools.call("pay"),
  });
  const box = toolbox([pay, parent], { store: durableStore() });
  fleet.worker(box);
  const controller = new AbortController();
  const result = toolbox(fleet.tools(box)).execute(call("parent"), { signal: controller.signal });
  await until(() => keys.length);
  controller.abort();
  expect(codeOf(await result)).toBe("outcome_unknown");
});

test("a repeat that is stopped while another caller's write holds its key is not told that nothing ran", async () => {
  const release = gate();
  const { box, keys } = paying(durableStore(), () => release.opened);
  fleet.worker(box, { lease: 900 });
  const first = toolbox(fleet.tools(box)).execute(call("pay"), { key: "k" });
  await until(() => keys.length);
  const repeat = await toolbox(fleet.tools(box)).execute(call("pay"), { key: "k", signal: AbortSignal.timeout(2000) });
  release.open();
  expect(textOf(repeat)).toContain("an earlier call with the same key may be running");
  expect(codeOf(await first)).toBe("ok");
});
