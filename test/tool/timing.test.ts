import { getEventListeners } from "node:events";
import { runtime, tool, toolbox, ToolError } from "toolhaft";
import { afterEach, describe, expect, it, vi } from "vitest";
import { z } from "zod";
import { artifactOf, callOf, gate, never, outcomeOf, sleep } from "../support/calls.js";

const base = { name: "probe", description: "A tool under test." };
afterEach(() => void vi.useRealTimers());

describe("a timeout or an abort", () => {
  it.each([
    ["read", "timeout", "aborted"],
    ["idempotent", "timeout", "aborted"],
    ["write", "outcome_unknown", "outcome_unknown"],
  ] as const)("ends a %s that ignores its signal", async (effect, late, cancelled) => {
    const signals: AbortSignal[] = [];
    const execute = (_: unknown, { signal }: { signal: AbortSignal }): Promise<never> => (
      signals.push(signal),
      never()
    );
    const box = (timeout: number) => toolbox([tool({ ...base, effect, timeout, inject: runtime, execute })]);
    expect(outcomeOf(await box(5).execute(callOf("probe")))).toBe(late);
    expect(outcomeOf(await box(Infinity).execute(callOf("probe"), { signal: AbortSignal.timeout(5) }))).toBe(cancelled);
    expect(signals.map(({ aborted }) => aborted)).toEqual([true, true]);
  });

  it("starts nothing under a signal that is already aborted", async () => {
    const execute = vi.fn();
    expect(
      outcomeOf(await toolbox([tool({ ...base, execute })]).execute(callOf("probe"), { signal: AbortSignal.abort() })),
    ).toBe("aborted");
    expect(execute).not.toHaveBeenCalled();
  });

  it("ends a generator that never waits, and lets it clean up", async () => {
    let closed = false;
    async function* execute(): AsyncGenerator<number> {
      try {
        for (;;) yield 1;
      } finally {
        closed = true;
      }
    }
    await expect(tool({ ...base, effect: "read", timeout: 10, execute }).invoke()).rejects.toMatchObject({
      code: "timeout",
    });
    expect(closed).toBe(true);
  });

  it("is not set off by a timeout too long for a timer", async () => {
    expect(await tool({ ...base, timeout: 2 ** 40, execute: () => sleep(5).then(() => 1) }).invoke()).toBe(1);
  });

  it("leaves no timer or listener behind, and uses one listener for many calls", async () => {
    vi.useFakeTimers();
    const { signal } = new AbortController();
    const { opened, open } = gate();
    const box = toolbox([tool({ ...base, lock: () => "leak", execute: () => opened })]);
    const results = box.executeAll(
      Array.from({ length: 200 }, () => callOf("probe")),
      { signal, key: "k" },
    );
    await vi.advanceTimersByTimeAsync(1);
    expect(getEventListeners(signal, "abort")).toHaveLength(1);
    open();
    expect(new Set((await results).map(outcomeOf))).toEqual(new Set(["ok"]));
    expect([vi.getTimerCount(), getEventListeners(signal, "abort").length]).toEqual([0, 0]);
  });
});

describe("retry", () => {
  const retried = (execute: (attempt: number, key: string) => unknown, delay = 1) =>
    toolbox([
      tool({
        ...base,
        effect: "idempotent",
        timeout: 10,
        retry: { attempts: 3, delay },
        inject: runtime,
        execute: (_, { call, idempotencyKey }) => execute(call.attempt, idempotencyKey),
      }),
    ]);

  it("tries again after an error or a timeout, under one idempotency key", async () => {
    const keys = new Set<string>();
    const box = retried(
      (attempt, key) => (keys.add(key), [Promise.reject.bind(Promise), never, () => attempt][attempt - 1]?.()),
    );
    expect(artifactOf(await box.execute(callOf("probe")))).toBe(3);
    expect(keys.size).toBe(1);
  });

  it.each([
    [new Error("flaky"), 3],
    [new ToolError("final"), 1],
  ])("enters the function for %s %d times", async (error, times) => {
    const execute = vi.fn(() => Promise.reject(error));
    await retried(execute).execute(callOf("probe"));
    expect(execute).toHaveBeenCalledTimes(times);
  });

  it("stops waiting at an abort", async () => {
    const result = await retried(() => Promise.reject(new Error("flaky")), 60_000).execute(callOf("probe"), {
      signal: AbortSignal.timeout(5),
    });
    expect(outcomeOf(result)).toBe("aborted");
  });
});

describe("lock", () => {
  it("runs equal keys one at a time in order, across tools, and others at once", async () => {
    const log: string[] = [];
    const locked = (name: string) =>
      tool({
        ...base,
        name,
        input: z.object({ key: z.string(), label: z.string() }),
        lock: ({ key }) => key,
        async execute({ label }) {
          log.push(`+${label}`);
          await sleep(label === "x" ? 0 : 5);
          log.push(`-${label}`);
        },
      });
    const calls = [
      ["a", "one", "1"],
      ["b", "one", "2"],
      ["a", "two", "x"],
      ["a", "one", "3"],
    ] as const;
    await toolbox([locked("a"), locked("b")]).executeAll(
      calls.map(([name, key, label]) => callOf(name, { key, label })),
    );
    expect(log.filter((line) => !line.endsWith("x"))).toEqual(["+1", "-1", "+2", "-2", "+3", "-3"]);
    expect(log.indexOf("+x")).toBeLessThan(log.indexOf("-1"));
  });

  it("is held until the function settles, even past its timeout", async () => {
    const { opened, open } = gate();
    const execute = vi.fn(() => opened);
    const box = toolbox([tool({ ...base, timeout: 10, lock: () => "held", execute })]);
    expect(outcomeOf(await box.execute(callOf("probe")))).toBe("outcome_unknown");
    expect(outcomeOf(await box.execute(callOf("probe")))).toBe("timeout");
    expect(execute).toHaveBeenCalledTimes(1);
    open();
    expect(outcomeOf(await box.execute(callOf("probe")))).toBe("ok");
  });
});
