// Whose a call is, how long it waits, and how much it stores.
import { agent, fromContext, memoryStore, runtime, type Store, textOf, tool, toolbox } from "toolhaft";
import { scriptedModel } from "toolhaft/testing";
import { afterEach, describe, expect, it, vi } from "vitest";
import { z } from "zod";
import { approvalIdOf, callOf, gate, never, outcomeOf, sleep } from "../support/calls.js";
import { changeableStore, description, FAIR, shop } from "./shop.js";

afterEach(() => void vi.useRealTimers());

describe("a tool that injects a host value", () => {
  const balance = (options = {}) =>
    tool({
      name: "balance",
      description,
      effect: "read",
      ...options,
      inject: { user: fromContext<string>() },
      execute: (_, { user }) => `${user}'s`,
    });
  const context = { user: "ann" };

  it.each([
    ["its cache", { cache: { ttl: 1000 } }, {}, undefined],
    ["its pause", { approval: true }, {}, undefined],
    ["its parent's cache", {}, { effect: "read", cache: { ttl: 1000 } }, undefined],
    ["its parent's key", {}, {}, "k"],
  ] as const)("needs an actor for %s when it is passed as an object", async (_what, own, parent, key) => {
    const { box } = shop((tools) => tools.call(balance(own), {}), { parent });
    await expect(box.execute(callOf("parent"), { context, key })).rejects.toThrow(/needs an actor/);
  });

  it("needs none for a call that nobody else could repeat", async () => {
    const { box } = shop((tools) => tools.call(balance(), {}));
    const run = await agent({ model: scriptedModel([{ calls: [{ name: "parent" }] }, "Done."]), tools: box }).run(
      "Go",
      { context },
    );
    expect(run.results.map(textOf)).toEqual(["ann's"]);
  });

  it("keeps callers apart behind provide and asTool by its toolbox's actor, and throws if that has none", async () => {
    const store = memoryStore();
    const serve = (user: string, options: { actor?: (values: typeof context) => string }) => {
      const model = scriptedModel([
        { calls: [{ name: "balance" }] },
        ({ messages }) => JSON.stringify(messages.at(-1)),
      ]);
      const banker = agent({ model, tools: toolbox([balance()], options).provide({ user }) }).asTool({
        name: "banker",
        description,
      });
      return toolbox([banker], { store }).execute(callOf("banker", { input: "Mine?" }), { key: "1" });
    };
    for (const user of ["ann", "bob"])
      expect(textOf(await serve(user, { actor: (values) => values.user }))).toContain(`${user}'s`);
    await expect(serve("cy", {})).rejects.toThrow(/needs an actor/);
  });
});

it("refuses the key of another agent's run", async () => {
  const tools = toolbox([]);
  const run = (name?: string) => agent({ name, model: scriptedModel(["Done."]), tools }).run("Go", { key: "k" });
  await run("first");
  for (const name of ["second", undefined]) await expect(run(name)).rejects.toThrow(/belongs to the agent "first"/);
  expect((await run("first")).text).toBe("Done.");
});

describe("a wait", () => {
  it.each(["get", "put running"])("for a store that hangs at %s ends at the timeout or the signal", async (hangsAt) => {
    vi.useFakeTimers();
    const { store, weather } = changeableStore();
    weather.around = (step, perform) => (step === hangsAt ? never() : perform());
    const box = (timeout: number) =>
      toolbox([tool({ name: "look", description, effect: "read", timeout, execute() {} })], { store });
    const controller = new AbortController();
    const results = Promise.all([
      box(1000).execute(callOf("look"), { key: "a" }),
      box(Infinity).execute(callOf("look"), { key: "b", signal: controller.signal }),
    ]);
    await vi.advanceTimersByTimeAsync(100);
    controller.abort();
    await vi.advanceTimersByTimeAsync(900);
    expect([(await results).map(outcomeOf), vi.getTimerCount()]).toEqual([["timeout", "aborted"], 0]);
  });

  it("for a slot ends at the timeout", async () => {
    const { opened, open } = gate();
    const tools = [
      tool({ name: "slow", description, execute: () => opened }),
      tool({ name: "quick", description, timeout: 10, execute() {} }),
    ];
    const box = toolbox(tools, { limits: { concurrency: 1 } });
    const slow = box.execute(callOf("slow"));
    expect(textOf(await box.execute(callOf("quick")))).toMatch(/timed out.*did not run/);
    open();
    expect([outcomeOf(await slow), outcomeOf(await box.execute(callOf("quick")))]).toEqual(["ok", "ok"]);
  });

  it("for a lock keeps no slot, and a nested call gets the lock before a call that has no slot yet", async () => {
    const order: string[] = [];
    const { opened, open } = gate();
    const edit = tool({
      name: "edit",
      description,
      input: z.object({ by: z.string() }),
      lock: () => "doc",
      execute: ({ by }) => order.push(by),
    });
    const parent = tool({
      name: "parent",
      description,
      inject: { tools: runtime.tools.required() },
      execute: (_, { tools }) => opened.then(() => tools.call(edit, { by: "nested" })),
    });
    const calls = [callOf("parent"), ...["1", "2"].map((by) => callOf("edit", { by }))];
    const results = toolbox([edit, parent], { limits: { concurrency: 1 } }).executeAll(calls);
    await sleep(5);
    open();
    expect([(await results).map(outcomeOf), order]).toEqual([
      ["ok", "ok", "ok"],
      ["nested", "1", "2"],
    ]);
  });

  it("keeps the order of a lock past a store that answers out of order, and holds up no other lock", async () => {
    const { store, weather } = changeableStore();
    const { opened, open } = gate();
    weather.around = (_step, perform) => ((weather.around = FAIR), opened.then(perform));
    const order: string[] = [];
    const input = z.object({ lock: z.string(), by: z.string() });
    const box = toolbox(
      [tool({ name: "edit", description, input, lock: ({ lock }) => lock, execute: ({ by }) => order.push(by) })],
      { store },
    );
    const [first, second, other] = [
      ["a", "first"],
      ["a", "second"],
      ["b", "other"],
    ].map(([lock, by]) => box.execute(callOf("edit", { lock, by }), { key: by }));
    await other;
    open();
    await Promise.all([first, second]);
    expect(order).toEqual(["other", "first", "second"]);
  });

  it("for an approver does not hold up the line for a lock", async () => {
    const { opened, open } = gate<boolean>();
    const edit = tool({ name: "edit", description, lock: () => "doc", execute() {} });
    const asking = edit.with({ approval: true }).invoke({}, { approver: () => opened });
    await edit.invoke();
    open(true);
    await expect(asking).resolves.toBeUndefined();
  });
});

describe("what is stored", () => {
  function counting(): { store: Store; bytes: () => number } {
    const inner = memoryStore();
    let bytes = 0;
    const put: Store["put"] = (record, expected) => ((bytes += record.data.length), inner.put(record, expected));
    const append: Store["append"] = (key, revision, entry) => (
      (bytes += entry.length),
      inner.append(key, revision, entry)
    );
    return { store: { ...inner, put, append }, bytes: () => bytes };
  }
  const look = (): string => "x".repeat(1000);
  const numbers = (count: number): string[] => Array.from({ length: count }, (_, index) => `${index}`);

  it.each(["one after another", "all at once", "side by side in a run"])(
    "is linear in pauses that come %s",
    async (how) => {
      const sizes = [];
      for (const count of [4, 40]) {
        const { store, bytes } = counting();
        const { box } = shop(
          async (tools) => {
            const one = (what: string) => tools.call("look", { what }).then(() => tools.call("ship", { what }));
            if (how === "all at once") return Promise.all(numbers(count).map(one));
            for (const what of numbers(count)) await one(what);
          },
          { store, look },
        );
        const calls = how.includes("run")
          ? numbers(count).map((what) => ({ name: "ship", arguments: { what } }))
          : [{ name: "parent" }];
        const desk = agent({ model: scriptedModel([{ calls }, "Done."]), tools: box });
        let run = await desk.run("Go");
        while (run.status === "paused") {
          await box.decide(run.pauses[0]!.id, { approved: true });
          run = await desk.resume(run.id);
        }
        expect(run.status).toBe("done");
        sizes.push(bytes());
      }
      expect(sizes[1]).toBeLessThan(11 * sizes[0]!);
    },
  );

  it("does not grow at a resume that changes nothing", async () => {
    const { store, bytes } = counting();
    const { box } = shop((tools) => tools.call("ship"), { store });
    const desk = agent({
      model: scriptedModel([{ calls: [{ name: "parent" }, { name: "ship" }] }, "Done."]),
      tools: box,
    });
    const [paused, done, id] = [
      await desk.run("Go"),
      await desk.run("Go"),
      approvalIdOf(await box.execute(callOf("parent"))),
    ];
    const before = bytes();
    expect([await desk.resume(paused.id), await desk.resume(done.id), approvalIdOf(await box.resume(id))]).toEqual([
      paused,
      done,
      id,
    ]);
    expect(bytes()).toBe(before);
  });

  it("is bounded in bytes in the memory store, where large records go first", async () => {
    const { box } = shop(() => {}, { store: memoryStore({ maxBytes: 20_000_000 }) });
    const isKept = async (key: string, size: number) =>
      (await box.execute(callOf("pay", { what: "x".repeat(size) }), { key })).replayed === true;
    await isKept("small", 1);
    for (const key of numbers(10)) await isKept(key, 1_000_000);
    expect([await isKept("small", 1), await isKept("9", 1_000_000), await isKept("0", 1_000_000)]).toEqual([
      true,
      true,
      false,
    ]);
  });

  it("stays in format 1 where that can say it, and a listing skips a newer record", async () => {
    const store = memoryStore();
    const box = toolbox(
      [tool({ name: "pay", description, input: z.object({ amount: z.number() }), approval: true, execute() {} })],
      { store },
    );
    const id = approvalIdOf(await box.execute(callOf("pay", { amount: 9 })));
    const formatOf = async () => (JSON.parse((await store.list("waiting"))[0]!.data) as { format: number }).format;
    const before = await formatOf();
    await store.put(
      {
        key: "a".repeat(32),
        revision: "1",
        state: "waiting",
        data: '{"format":3,"kind":"call"}',
        labels: { list: "pauses", position: 0, dueAt: Infinity },
      },
      undefined,
    );
    expect([(await box.approvals()).length, (await box.pauses({ limit: 1 })).length]).toEqual([1, 1]);
    await expect(box.resume(`${"a".repeat(32)}-${"b".repeat(32)}`)).rejects.toThrow(/format 3.*Upgrade/);
    await store.remove("a".repeat(32), "1");
    await box.decide(id, { approved: true, input: { amount: 1 } });
    expect([before, await formatOf()]).toEqual([1, 2]);
  });

  it.each([
    ["a plain approval", 1, { approval: true }],
    ["an approval with defaults", 2, { approval: true, input: z.object({ amount: z.number().default(5) }) }],
    ["a reviewer's approval", 2, { approval: { from: "reviewer" } }],
    ["a tool that nests", 2, { approval: true, inject: { tools: runtime.tools } }],
  ] as const)("of a run that waits for %s is in format %i", async (_what, format, options) => {
    const store = memoryStore();
    const tools = toolbox([tool({ name: "pay", description, execute() {}, ...(options as object) })], { store });
    await agent({ model: scriptedModel([{ calls: [{ name: "pay" }] }]), tools }).run("Go.");
    const records = (await store.list("waiting")).map(({ data }) => JSON.parse(data) as object);
    expect(records).toContainEqual(expect.objectContaining({ kind: "run", format }));
  });
});
