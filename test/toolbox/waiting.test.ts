import { type Middleware, runtime, textOf, tool, toolbox, ToolError } from "toolhaft";
import { afterEach, describe, expect, it, vi } from "vitest";
import { z } from "zod";
import { callOf, gate, never, outcomeOf, sleep } from "../support/calls.js";

const description = "A tool under test.";
afterEach(() => void vi.useRealTimers());

describe("a call that waits", () => {
  it("never starts once middleware has answered for it, and leaves its key free", async () => {
    const { opened, open } = gate();
    const execute = vi.fn(() => opened);
    const deadline: Middleware = (call, next) =>
      Promise.race([next(call), sleep(5).then(() => Promise.reject(new ToolError("Too busy. Nothing was done.")))]);
    const pay = tool({ name: "pay", description, lock: () => "account", execute });
    const box = toolbox([pay], { middleware: [deadline] });
    const holder = pay.invoke();
    expect(outcomeOf(await box.execute(callOf("pay"), { key: "k" }))).toBe("tool_error");
    open();
    await holder;
    await sleep(5);
    expect(execute).toHaveBeenCalledTimes(1);
    expect(await box.execute(callOf("pay"), { key: "k" })).not.toHaveProperty("replayed");
    expect(execute).toHaveBeenCalledTimes(2);
  });

  it.each([undefined, "k"])("keeps its place for a lock past an approval rule that says no (key %s)", async (key) => {
    const order: string[] = [];
    const noting = (name: string) => ({ name, description, lock: () => "order:17", execute: () => order.push(name) });
    const box = toolbox([tool({ ...noting("refund"), approval: () => false }), tool(noting("close"))]);
    await box.executeAll([callOf("refund"), callOf("close")], { key });
    expect(order).toEqual(["refund", "close"]);
  });

  it.each([{ toModel: never }, { output: z.string().refine(never) }])(
    "can be cancelled while its output hangs",
    async (field) => {
      vi.useFakeTimers();
      const controller = new AbortController();
      const execute = (): string => (controller.abort(), "paid");
      const box = toolbox([tool({ name: "pay", description, timeout: Infinity, ...(field as object), execute })]);
      const result = box.execute(callOf("pay"), { signal: controller.signal });
      await vi.waitUntil(() => controller.signal.aborted);
      await vi.advanceTimersByTimeAsync(1000);
      expect([outcomeOf(await result), vi.getTimerCount()]).toEqual(["invalid_output", 0]);
    },
  );
});

describe("a cached read", () => {
  const cached = { name: "price", description, effect: "read", cache: { ttl: 1000 }, timeout: 200 } as const;
  const inject = { tools: runtime.tools.required() };

  it.each([
    ["slot", { concurrency: 1 }, {}],
    ["lock", {}, { lock: () => "prices" }],
  ])("is not shared with a sibling whose parent holds the %s that it waits for", async (_, limits, locking) => {
    const price = tool({ ...cached, ...locking, execute: () => 5 });
    const quote = tool({
      name: "quote",
      description,
      ...locking,
      inject,
      execute: (_, { tools }) => sleep(5).then(() => tools.call(price, {})),
    });
    const results = await toolbox([quote, price], { limits }).executeAll([callOf("quote"), callOf("price")]);
    expect(results.map(textOf)).toEqual(["5", "5"]);
  });

  it("is not shared with another tool of the same name", async () => {
    const [listed, hidden] = [tool({ ...cached, execute: () => "retail" }), tool({ ...cached, execute: () => "cost" })];
    const box = toolbox([
      listed,
      tool({ name: "margin", description, inject, execute: (_, { tools }) => tools.call(hidden, {}) }),
    ]);
    expect([textOf(await box.execute(callOf("margin"))), textOf(await box.execute(callOf("price")))]).toEqual([
      "cost",
      "retail",
    ]);
  });
});
