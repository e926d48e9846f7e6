import { agent, fromContext, memoryStore, type Middleware, runtime, textOf, tool, toolbox } from "toolhaft";
import { codeMode } from "toolhaft/code";
import { scriptedModel } from "toolhaft/testing";
import { describe, expect, expectTypeOf, it } from "vitest";
import { z } from "zod";
import { approvalIdOf, callOf, outcomeOf, recorder, sleep } from "../support/calls.js";
import { errorOf, scriptCall, shop, valueOf } from "./shop.js";

const whoami = tool({
  name: "whoami",
  description: "Say who calls.",
  effect: "read",
  inject: { user: fromContext<string>() },
  execute: (_input, { user }) => user,
});
const wipe = tool({
  name: "wipe",
  description: "Erase everything.",
  inject: { user: fromContext<string>() },
  enabled: ({ user }) => user === "admin",
  instructions: ({ user }) => `Ask ${user} before erasing.`,
  execute: () => "wiped",
});

describe("the toolboxes inside and around code mode", () => {
  it("each apply their middleware and listeners to a script's calls once", async () => {
    const passed: string[] = [];
    const noting =
      (label: string): Middleware =>
      (call, next) => (passed.push(`${label} ${call.name}`), next(call));
    const [inner, outer] = [recorder(), recorder()];
    const scripted = codeMode(toolbox([shop().order], { middleware: [noting("inner")], onEvent: inner.onEvent }));
    await toolbox([scripted], { middleware: [noting("outer")], onEvent: outer.onEvent }).execute(
      scriptCall("await tools.order({ id: 1 })"),
    );
    expect(passed).toEqual(["outer run_code", "outer order", "inner order"]);
    for (const { events } of [inner, outer]) {
      expect(events.map(({ type }) => type)).toEqual(["call_start", "call_start", "call_end", "call_end"]);
      expect(events[1]).toMatchObject({ name: "order", parentId: events[0]?.id });
    }
  });

  it.for(["inner", "outer"])("keep pauses in the %s one's store, for its actor", async (place) => {
    const { pay, paid } = shop();
    const options = { store: memoryStore(), actor: ({ user }: { user: string }) => user };
    const open = () =>
      place === "inner"
        ? toolbox([codeMode(toolbox([pay, whoami], options))])
        : toolbox([codeMode(toolbox([pay, whoami]))], options);
    const id = approvalIdOf(
      await open().execute(scriptCall("await tools.pay({ amount: 200 }); return tools.whoami()"), {
        context: { user: "ann" },
      }),
    );
    expect(await open().pauses()).toMatchObject([{ actor: "ann", name: "pay" }]);
    await open().decide(id, { approved: true });
    await expect(open().resume(id, { context: { user: "bob" } })).rejects.toThrow("another actor");
    expect([valueOf(await open().resume(id, { context: { user: "ann" } })), paid]).toEqual(["ann", [200]]);
  });

  it("bind values, and need an actor for a key", async () => {
    const call = scriptCall("return tools.whoami()");
    const box = codeMode(toolbox([whoami]));
    expectTypeOf(box).toEqualTypeOf(toolbox([whoami]));
    for (const bound of [
      box.provide({ user: "ann" }),
      toolbox([box.provide({ user: "ann" })]),
      codeMode(toolbox([whoami]).provide({ user: "ann" })),
    ])
      expect(valueOf(await bound.execute(call, { context: { user: "bob" } }))).toBe("ann");
    await expect(box.execute(call, { context: { user: "ann" }, key: "k" })).rejects.toThrow("needs an actor");
  });

  it("hold a script's calls to their limit on concurrency", async () => {
    let [running, most] = [0, 0];
    const execute = async () => ((most = Math.max(most, ++running)), await sleep(30), running--);
    const box = codeMode(
      toolbox([tool({ name: "work", description: "Work.", execute })], { limits: { concurrency: 2 } }),
    );
    expect(outcomeOf(await box.execute(scriptCall("await Promise.all([1, 2, 3, 4, 5].map(() => tools.work()))")))).toBe(
      "ok",
    );
    expect(most).toBe(2);
  });

  it("keep their tools apart, and let the inner ones call each other", async () => {
    const { order, pay } = shop();
    const total = tool({
      name: "total",
      description: "Total.",
      inject: { tools: runtime.tools },
      execute: (_input, { tools }) => tools!.call("order", { id: 2 }),
    });
    const box = toolbox([codeMode(toolbox([order, total]).prefix("shop_")).prefix("my_"), pay]);
    const run = (code: string) => box.execute(callOf("my_run_code", { code }));
    expect(valueOf(await run("return tools.shop_total()"))).toEqual({ id: 2, total: 20 });
    expect(errorOf(await run("await tools.pay({ amount: 1 })"))).toContain("unknown_tool");
    expect(outcomeOf(await box.execute(callOf("shop_order", { id: 1 })))).toBe("unknown_tool");
  });

  it("do not let a script's uncut read reach the model through the cache", async () => {
    const list = tool({
      name: "list",
      description: "List.",
      effect: "read",
      cache: { ttl: 60_000 },
      maxOutput: 10,
      execute: () => "x".repeat(1000),
    });
    const inner = toolbox([list]);
    expect(valueOf(await codeMode(inner).execute(scriptCall("return (await tools.list()).length")))).toBe(1000);
    expect(textOf(await inner.execute(callOf("list")))).toContain("Truncated");
  });

  it.for(["inner", "outer"])("erase a script's cached reads when the %s one forgets its actor", async (place) => {
    let reads = 0;
    const count = tool({
      name: "count",
      description: "Count.",
      effect: "read",
      cache: { ttl: 60_000 },
      execute: () => ++reads,
    });
    const inner = toolbox([count], { actor: "shared" });
    const box = place === "inner" ? codeMode(inner) : toolbox([codeMode(inner)]);
    const read = async () => valueOf(await box.execute(scriptCall("return tools.count()")));
    expect([await read(), await read()]).toEqual([1, 1]);
    await (place === "inner" ? inner : box).forget("shared");
    expect(await read()).toBe(2);
  });
});

describe("what the model is told", () => {
  it("declares each tool with its types, and is a read if they all are", () => {
    const [spec, other] = codeMode(toolbox([shop().order])).specs();
    expect([spec?.name, spec?.effect, other]).toEqual(["run_code", "read", undefined]);
    expect(spec?.description).toContain(
      "declare const tools: {\n  /** Look up an order. */\n  order(input: { id: number }): Promise<{ id: number; total: number }>;\n};",
    );
  });

  it("leaves out what this caller may not use, which their script cannot call either", async () => {
    const box = toolbox([codeMode(toolbox([whoami, wipe]))]);
    const specFor = (user: string) => box.specs({ context: { user } })[0];
    expect(specFor("admin")?.description).toMatch(/wipe\(.*Ask admin before erasing.$/s);
    expect(specFor("ann")?.description).not.toMatch(/wipe|erasing/);
    expect(specFor("ann")).toBe(specFor("bob"));
    expect(JSON.stringify(await box.search("run a script", { context: { user: "ann" } }))).toMatch(
      /^(?!.*wipe).*whoami/,
    );
    expect(errorOf(await box.execute(scriptCall("await tools.wipe()"), { context: { user: "ann" } }))).toContain(
      "unknown_tool",
    );
  });

  it("is also what a script finds in `tools`", async () => {
    const box = codeMode(toolbox([whoami, wipe]));
    const call = scriptCall('return [Object.keys(tools), "wipe" in tools]');
    expect(valueOf(await box.execute(call, { context: { user: "ann" } }))).toEqual([["whoami"], false]);
    expect(valueOf(await box.execute(call, { context: { user: "admin" } }))).toEqual([["whoami", "wipe"], true]);
  });

  it("offers search_api in place of declarations that are too long", async () => {
    const box = codeMode(toolbox([whoami, wipe]), { limits: { declarationChars: 50 } }).prefix("my_");
    const specs = box.specs({ context: { user: "admin" } });
    expect(specs.map(({ name }) => name)).toEqual(["my_run_code", "my_search_api"]);
    expect(specs[0]?.description).toMatch(/^(?!.*declare const).*with my_search_api/s);
    const search = async (user: string) =>
      textOf(await box.execute(callOf("my_search_api", { query: "erase" }), { context: { user } }));
    expect(await search("admin")).toContain("wipe(input?: {}): Promise<unknown>;");
    expect(await search("ann")).toBe("No tool matches. Try other words.");
  });

  it("leaves a deferred tool to search_api", async () => {
    const rare = tool({
      name: "rare",
      description: "Rotate the keys.",
      deferred: true,
      input: z.object({}),
      execute: () => "rotated",
    });
    const box = codeMode(toolbox([shop().order, rare]));
    expect(box.specs()[0]?.description).toMatch(/^(?!.*rare).*search_api.*order\(/s);
    expect(textOf(await box.execute(callOf("search_api", { query: "rotate keys" })))).toContain("rare(");
    expect(valueOf(await box.execute(scriptCall("return tools.rare()")))).toBe("rotated");
  });
});

describe("under an agent", () => {
  const script = (code: string) => ({ calls: [{ name: "run_code", arguments: { code } }] });

  it("a script pauses the run, and its result reaches the model", async () => {
    const { pay, paid } = shop();
    const tools = codeMode(toolbox([pay]));
    const model = scriptedModel([script("await tools.pay({ amount: 1 }); return tools.pay({ amount: 200 })"), "Paid."]);
    const clerk = agent({ model, tools });
    const paused = await clerk.run("Pay.");
    await tools.decide(paused.approvals[0]!.id, { approved: true });
    const done = await clerk.resume(paused.id);
    expect([done.text, paid]).toEqual(["Paid.", [1, 200]]);
    expect(JSON.stringify(done.messages)).toContain('{\\"receipt\\":2}');
  });

  it("a script can call an agent whose own script gets the caller's context", async () => {
    const model = scriptedModel([script("return tools.whoami()"), "Asked."]);
    const helper = agent({ model, tools: codeMode(toolbox([whoami])) }).asTool({ name: "ask", description: "Ask." });
    const { events, onEvent } = recorder();
    const result = await codeMode(toolbox([helper], { actor: "shared" })).execute(
      scriptCall('return tools.ask({ input: "Who?" })'),
      { context: { user: "ann" }, onEvent },
    );
    expect(valueOf(result)).toBe("Asked.");
    expect(events).toContainEqual(
      expect.objectContaining({ name: "whoami", result: expect.objectContaining({ artifact: "ann" }) }),
    );
  });
});
