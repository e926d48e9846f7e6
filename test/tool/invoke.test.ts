import { CallError, fromContext, runtime, tool, ToolError, type ToolEvent } from "toolhaft";
import { standInRun } from "toolhaft/testing";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { gate, sleep } from "../support/calls.js";

const description = "A tool under test.";

describe("invoke", () => {
  it("gives the value, with only the context that the tool declared", async () => {
    const inject = { user: fromContext<string>(), locale: fromContext<string>().optional() };
    const echo = tool({
      name: "echo",
      description,
      input: z.object({ user: z.string() }),
      inject,
      execute: (...all) => all,
    });
    expect(await echo.invoke({ user: "from the model" }, { context: { user: "from the host", other: 1 } })).toEqual([
      { user: "from the model" },
      { user: "from the host", locale: undefined },
    ]);
    await expect(echo.invoke({ user: "" }, { context: {} as { user: string } })).rejects.toThrow(
      /"echo" needs the context value "user"/,
    );
  });

  it("takes a single value unwrapped, and nothing for a tool with no input", async () => {
    expect(
      await tool({ name: "up", description, input: z.string(), execute: (text) => text.toUpperCase() }).invoke("a"),
    ).toBe("A");
    expect(await tool({ name: "none", description, execute: () => 1 }).invoke()).toBe(1);
  });

  it("throws the tool's own error or a CallError, whatever the policies say", async () => {
    const own = new RangeError("mine");
    const fails = tool({
      name: "fails",
      description,
      input: z.number(),
      handleUnexpectedError: "text",
      execute: () => Promise.reject(own),
    });
    await expect(fails.invoke(1)).rejects.toBe(own);
    const refused: unknown = await fails.invoke("one" as never).catch((error: unknown) => error);
    expect(refused).toBeInstanceOf(CallError);
    expect(refused).toMatchObject({ code: "invalid_arguments" });
  });

  it("never replays, and uses its key as the idempotency key", async () => {
    let runs = 0;
    const keyed = tool({
      name: "keyed",
      description,
      inject: runtime,
      execute: (_, { idempotencyKey }) => [idempotencyKey, ++runs],
    });
    expect([await keyed.invoke({}, { key: "k" }), await keyed.invoke({}, { key: "k" })]).toEqual([
      ["k", 1],
      ["k", 2],
    ]);
  });

  it("leaves out what only a toolbox or an agent has, unless stand-ins are passed", async () => {
    const look = tool({
      name: "look",
      description,
      inject: runtime,
      execute: (_, all) => [all.callId, all.run?.step, all.bus, all.tools],
    });
    expect(await look.invoke()).toEqual([undefined, undefined, undefined, undefined]);
    expect((await look.invoke({}, { runtime: { callId: "c", run: standInRun({ step: 3 }) } })).slice(0, 2)).toEqual([
      "c",
      3,
    ]);
    const strict = tool({ name: "strict", description, inject: { run: runtime.run.required() }, execute: () => 1 });
    await expect(strict.invoke()).rejects.toThrow(/needs runtime.run. Run it under an agent/);
  });

  it("asks an approver, and cannot pause", async () => {
    const guarded = tool({ name: "guarded", description, approval: true, execute: () => "ran" });
    await expect(guarded.invoke()).rejects.toMatchObject({ code: "approval_required" });
    await expect(guarded.invoke({}, { approver: () => false })).rejects.toMatchObject({ code: "denied" });
    expect(await guarded.invoke({}, { approver: async () => ({ approved: true }) })).toBe("ran");
  });
});

describe("batch", () => {
  it("keeps order, bounds concurrency, and throws only after all have ended", async () => {
    let running = 0;
    let most = 0;
    const ended: number[] = [];
    const slow = tool({
      name: "slow",
      description,
      input: z.number(),
      async execute(number) {
        most = Math.max(most, ++running);
        await sleep(6 - number);
        running--;
        ended.push(number);
        if (number === 0) throw new ToolError("zero");
        return number * 2;
      },
    });
    expect(await slow.batch([1, 2, 3, 4, 5], { concurrency: 2 })).toEqual([2, 4, 6, 8, 10]);
    expect(most).toBe(2);
    await expect(slow.batch([0, 1, 2], { concurrency: 1 })).rejects.toThrow("zero");
    expect(ended.slice(5)).toEqual([0, 1, 2]);
    expect(await slow.batch([0, 1], { settle: true })).toMatchObject([{ status: "rejected" }, { value: 2 }]);
  });
});

describe("stream", () => {
  const summary = (event: ToolEvent): unknown => (event.type === "call_progress" ? event.data : event.type);

  it.each([
    [
      "an async generator",
      async function* () {
        yield 1;
        yield 2;
        return "end";
      },
    ],
    [
      "a generator",
      function* () {
        yield 1;
        yield 2;
        return "end";
      },
    ],
  ])("yields the progress of %s, then its result", async (_kind, execute) => {
    const events = [];
    for await (const event of tool({ name: "steps", description, execute: () => execute() }).stream())
      events.push(event);
    expect(events.map(summary)).toEqual(["call_start", 1, 2, "call_end"]);
    expect(events.at(-1)).toMatchObject({ result: { artifact: "end" } });
  });

  it("cancels the call when it is left early", async () => {
    const aborted = gate<boolean>();
    const waits = tool({
      name: "waits",
      description,
      inject: runtime,
      execute: (_, { signal }) => new Promise(() => signal.addEventListener("abort", () => aborted.open(true))),
    });
    for await (const _event of waits.stream()) break;
    expect(await aborted.opened).toBe(true);
  });
});
