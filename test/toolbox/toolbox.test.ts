import fc from "fast-check";
import { bus, fromContext, memoryStore, runtime, textOf, tool, toolbox, ToolError } from "toolhaft";
import { describe, expect, it, vi } from "vitest";
import { z } from "zod";
import { artifactOf, callOf, never, outcomeOf, recorder, sleep } from "../support/calls.js";

const description = "A tool under test.";
const named = (name: string) => tool({ name, description, execute: () => name });
const whoami = tool({
  name: "whoami",
  description,
  inject: { user: fromContext<string>() },
  execute: (_, { user }) => user,
});

describe("executeAll", () => {
  it("throws for a missing context value before any call starts", async () => {
    const execute = vi.fn();
    const { events, onEvent } = recorder();
    const box = toolbox([tool({ name: "first", description, execute }), whoami], { onEvent });
    await expect(box.executeAll([callOf("first"), callOf("whoami")], { context: {} as never })).rejects.toThrow(
      /provide\(\{ user \}\)/,
    );
    expect([execute.mock.calls, events]).toEqual([[], []]);
  });

  it("throws for a policy only after all have ended", async () => {
    let ended = false;
    const box = toolbox([
      tool({ name: "throws", description, handleToolError: false, execute: () => Promise.reject(new ToolError("no")) }),
      tool({ name: "slow", description, execute: () => sleep(10).then(() => (ended = true)) }),
    ]);
    await expect(box.executeAll([callOf("throws"), callOf("slow")])).rejects.toThrow("no");
    expect(ended).toBe(true);
  });

  it("keeps to the limit on concurrency, shared with the toolboxes made from it", async () => {
    let running = 0;
    let most = 0;
    const execute = async (): Promise<void> => {
      most = Math.max(most, ++running);
      await sleep(1);
      running--;
    };
    const box = toolbox([tool({ name: "slow", description, execute })], { limits: { concurrency: 3 } });
    const calls = Array.from({ length: 10 }, () => callOf("slow"));
    await Promise.all([box.executeAll(calls), box.provide({}).executeAll(calls)]);
    expect(most).toBe(3);
  });

  it("gives every call one result, one start and one end, whatever is sent and whatever happens", async () => {
    const behaviours = {
      ok: () => 1,
      known: () => Promise.reject(new ToolError("no")),
      throws: () => JSON.parse("{"),
      hangs: never,
      odd: () => 1n,
    };
    const box = toolbox(
      Object.entries(behaviours).map(([name, execute]) =>
        tool({ name, description, timeout: 1, input: z.object({ a: z.number().optional() }), execute }),
      ),
    );
    const call = fc.record({
      id: fc.string(),
      name: fc.oneof(fc.constantFrom(...Object.keys(behaviours), "constructor", "__proto__"), fc.anything()),
      arguments: fc.oneof(fc.constantFrom("{}", '{"a":1}', '{"a":'), fc.string(), fc.anything()),
      truncated: fc.constantFrom(false, false, true),
    });
    await fc.assert(
      fc.asyncProperty(fc.array(call), async (calls) => {
        const { events, onEvent } = recorder();
        const results = await box.executeAll(calls as never, { onEvent });
        expect(results.map(({ callId }) => callId)).toEqual(calls.map(({ id }) => id));
        expect(results.every((result) => textOf(result) !== "")).toBe(true);
        const idsOf = (type: string): string[] =>
          events
            .filter((event) => event.type === type)
            .map(({ id }) => id)
            .sort();
        expect(idsOf("call_end")).toEqual(idsOf("call_start"));
        expect(new Set(idsOf("call_end")).size).toBe(calls.length);
      }),
      { seed: 2, numRuns: 150 },
    );
  });
});

describe("enabled", () => {
  const wipe = tool({
    name: "wipe_all",
    description,
    inject: { role: fromContext<string>() },
    enabled: ({ role }) => role === "admin",
    execute: () => 1,
  });
  const box = toolbox([wipe, named("wipe_one")]);

  it("hides a tool from specs, calls, suggestions and search", async () => {
    const context = { role: "guest" };
    expect(box.specs({ context }).map(({ name }) => name)).toEqual(["wipe_one"]);
    expect((await box.search("wipe", { context })).map(({ name }) => name)).toEqual(["wipe_one"]);
    const [exact, folded, near] = await box.executeAll([callOf("wipe_all"), callOf("WIPE_ALL"), callOf("wipe_al")], {
      context,
    });
    expect([exact, folded, near].map((result) => outcomeOf(result!))).toEqual(Array(3).fill("unknown_tool"));
    expect(textOf(near!)).not.toContain("wipe_all");
    expect(outcomeOf(await box.execute(callOf("WIPE_ALL"), { context: { role: "admin" } }))).toBe("ok");
  });

  it("fails closed when it throws or is async", async () => {
    const withRule = (enabled: () => unknown) =>
      toolbox([tool({ name: "t", description, enabled: enabled as () => boolean, execute: () => 1 })]);
    expect(outcomeOf(await withRule(() => JSON.parse("{")).execute(callOf("t")))).toBe("unexpected_error");
    await expect(withRule(async () => false).execute(callOf("t"))).rejects.toThrow(/synchronous/);
  });
});

describe("composition", () => {
  it("binds provided values for good, and reads getters", async () => {
    class Session {
      get user(): string {
        return "bound";
      }
    }
    const box = toolbox([whoami]);
    const bound = toolbox([box.provide(new Session())]).provide({ user: "later" });
    expect(artifactOf(await bound.execute(callOf("whoami"), { context: { user: "caller" } }))).toBe("bound");
    expect(artifactOf(await box.execute(callOf("whoami"), { context: { user: "caller" } }))).toBe("caller");
  });

  it("keeps the keys of an inner toolbox when the outer one is made anew", async () => {
    const inner = toolbox([named("a")]);
    await toolbox([inner]).execute(callOf("a"), { key: "k" });
    expect((await toolbox([inner]).execute(callOf("a"), { key: "k" })).replayed).toBe(true);
  });

  it("filters and prefixes", async () => {
    const box = toolbox([toolbox([named("a"), named("b")]).prefix("x_"), named("a")]).filter(
      ({ name }) => name !== "x_b",
    );
    expect(box.specs().map(({ name }) => name)).toEqual(["x_a", "a"]);
    expect(await box.executeAll([callOf("x_a"), callOf("x_b")])).toMatchObject([
      { name: "x_a", status: "ok" },
      { error: { code: "unknown_tool" } },
    ]);
  });

  it("lets the outermost limit hold, and keeps an inner one that it does not set", async () => {
    const inner = toolbox([named("abcdef")], { limits: { outputChars: 2 } });
    expect(textOf(await toolbox([inner], { limits: { outputChars: 10 } }).execute(callOf("abcdef")))).toBe("abcdef");
    expect(textOf(await toolbox([inner]).execute(callOf("abcdef")))).toMatch(/^ab\n/);
  });

  it.each([
    [() => toolbox([named("a"), toolbox([named("a")])]), /Two tools are named "a"/],
    [() => toolbox([toolbox([], { store: memoryStore() })], { store: memoryStore() }), /"store"/],
    [() => toolbox([toolbox([], { actor: () => "a" }), toolbox([], { actor: "shared" })]), /"actor"/],
    [() => toolbox([toolbox([], { bus: bus() })], { bus: bus() }), /"bus"/],
    [() => toolbox([{ name: "raw" } as never]), /Item 0/],
    [() => toolbox([], { limits: { concurrency: 0 } }), /"concurrency"/],
    [() => toolbox([], { middlewares: [] } as never), /no option "middlewares"/],
  ])("refuses a mistake at once (%#)", (build, message) => {
    expect(build).toThrow(message);
  });
});

describe("events", () => {
  it("form a tree that inherits tags and metadata, and holds no secret", async () => {
    const { events, onEvent } = recorder();
    const own = recorder();
    const inject = { ...runtime, token: fromContext<string>() };
    const child = tool({
      name: "child",
      description,
      tags: ["c"],
      metadata: { level: 2 },
      inject,
      execute: (_, { token }) => Promise.reject(new Error(token)),
    });
    const parent = tool({
      name: "parent",
      description,
      tags: ["p"],
      metadata: { level: 1, team: "x" },
      onEvent: own.onEvent,
      inject,
      execute: (_, { tools, progress, call }) => (progress(call), tools?.call(child)),
    });
    await toolbox([parent, child], { onEvent }).execute(callOf("parent"), {
      context: { token: "hunter2" },
      tags: ["host"],
      onEvent,
    });
    expect(events.map(({ type }) => type)).toEqual([
      "call_start",
      "call_progress",
      "call_start",
      "call_end",
      "call_end",
    ]);
    expect(events[2]).toMatchObject({
      parentId: events[0]?.id,
      tags: ["host", "p", "c"],
      metadata: { level: 2, team: "x" },
    });
    expect(own.events).toHaveLength(3);
    expect(JSON.stringify(events)).not.toContain("hunter2");
  });

  it("survive listeners that throw or reject", async () => {
    const { events, onEvent } = recorder();
    const box = toolbox([toolbox([named("a")], { onEvent: () => Promise.reject(new Error("late")) })], {
      onEvent: () => JSON.parse("{"),
    });
    expect(outcomeOf(await box.execute(callOf("a"), { onEvent }))).toBe("ok");
    expect(events).toHaveLength(2);
  });
});

describe("the bus", () => {
  it("emits past a failing handler, and stops when a handler is removed", async () => {
    const shared = bus();
    const heard: unknown[] = [];
    shared.on("topic", () => JSON.parse("{"));
    const off = shared.on("topic", (payload) => heard.push(payload));
    shared.emit("topic", 1);
    off();
    shared.emit("topic", 2);
    expect(heard).toEqual([1]);
    await expect(shared.request("topic")).rejects.toThrow(SyntaxError);
    expect(await shared.request("silent")).toEqual([]);
  });
});
