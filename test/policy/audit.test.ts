import { agent, type AuditEntry, type AuditSink, fromContext, steps, tool, toolbox, ToolError } from "toolhaft";
import { scriptedModel } from "toolhaft/testing";
import { afterEach, describe, expect, it, vi } from "vitest";
import { z } from "zod";
import { approvalIdOf, callOf, outcomeOf } from "../support/calls.js";

const description = "A tool under test.";
const context = { user: "ann", secret: "hunter2" };

function setUp(sink: AuditSink = () => {}) {
  const entries: AuditEntry[] = [];
  const execute = vi.fn(({ amount }: { amount: number }, { secret }: { secret: string }) => {
    if (amount === 13) throw new Error(secret);
    if (amount === 4) throw new ToolError("Declined.");
  });
  const common = {
    description,
    input: z.object({ amount: z.number() }),
    inject: { secret: fromContext<string>() },
    execute,
  };
  const ship = tool({
    name: "ship",
    description,
    inject: { steps },
    execute: async (_, { steps }) => [await steps.run("label", () => 1), await steps.ask("day", { message: "When?" })],
  });
  const box = toolbox(
    [
      tool({ ...common, name: "pay", approval: ({ amount }) => amount > 50 }),
      tool({ ...common, name: "look", effect: "read" }),
      ship,
    ],
    {
      actor: ({ user }: typeof context) => user,
      policy: [({ input }) => ((input as { amount?: number }).amount === 666 ? { deny: "Unlucky." } : undefined)],
      audit: async (entry) => (await sink(entry), entries.push(entry)),
    },
  );
  const run = (name: string, amount: unknown, options = {}) =>
    box.execute(callOf(name, { amount }), { context, ...options });
  const story = (): string[] =>
    entries.map(({ type, name, code, by }) => [type, name, code, by].filter(Boolean).join(" "));
  return { entries, execute, box, run, story };
}
afterEach(() => void vi.useRealTimers());

describe("the audit trail", () => {
  it("tells who allowed a write and what ran, and nothing of a poll or a replay", async () => {
    const { run, box, entries, story } = setUp();
    const id = approvalIdOf(await run("pay", 80));
    await box.resume(id, { context });
    await box.decide(id, { approved: true, by: "sue", reason: "Half.", input: { amount: 40 } });
    for (const _ of [1, 2]) await box.resume(id, { context });
    expect(story()).toEqual(["paused pay", "answered pay sue", "started pay sue", "finished pay"]);
    expect(entries.map(({ input }) => input)).toEqual([80, 40, 40, 40].map((amount) => ({ amount })));
    expect(entries[1]).toEqual({
      id: expect.any(String),
      type: "answered",
      at: expect.any(Number),
      actor: "ann",
      name: "pay",
      input: { amount: 40 },
      by: "sue",
      reason: "Half.",
    });
    expect(new Set(entries.map((entry) => entry.id)).size).toBe(4);
  });

  it("has every way in which a write can fail, a read's denial alone, and no context value", async () => {
    const { run, box, entries, story } = setUp();
    for (const amount of [1, "many", 666]) await run("look", amount);
    for (const amount of [4, "many", 666]) await run("pay", amount);
    await run("pay", 80, { approver: () => ({ approved: false, by: "sue" }) });
    await run("pay", 13, { key: "k" });
    await box.settle((await box.unknownOutcomes())[0]!.id, { happened: true, by: "al" });
    expect(story()).toEqual([
      "refused look denied",
      "started pay",
      "finished pay tool_error",
      "refused pay invalid_arguments",
      "refused pay denied",
      "answered pay denied sue",
      "refused pay denied",
      "started pay",
      "finished pay outcome_unknown",
      "settled pay al",
    ]);
    expect([entries[0]?.reason, entries[3]?.input]).toEqual(["Unlucky.", { amount: "many" }]);
    expect(JSON.stringify(entries)).not.toContain("hunter2");
  });

  it("has an expiry, and the id of the run", async () => {
    vi.useFakeTimers({ toFake: ["Date"] });
    const { box, entries, story } = setUp();
    const desk = agent({
      model: scriptedModel([{ calls: [{ name: "pay", arguments: { amount: 80 } }] }, "Done."]),
      tools: box,
    });
    await desk.run("Go", { context, id: "r" });
    vi.setSystemTime(Date.now() + 86_400_000);
    await desk.resume("r", { context });
    expect([story(), entries.map(({ runId }) => runId)]).toEqual([
      ["paused pay", "expired pay", "refused pay denied"],
      ["r", "r", "r"],
    ]);
  });

  it("has one start for a tool that is entered twice, and one for each of its writes", async () => {
    const { box, story } = setUp();
    const id = approvalIdOf(await box.execute(callOf("ship"), { context }));
    for (const _ of [1, 2]) await box.answer(id, "Monday", { by: "ann" });
    await box.resume(id, { context });
    expect(story()).toEqual([
      "started ship",
      "started label",
      "finished label",
      "paused ship",
      "answered ship ann",
      "finished ship",
    ]);
  });

  it("keeps a write from starting while it fails, and leaves the key free", async () => {
    using _complaints = vi.spyOn(console, "error").mockImplementation(() => {});
    const tried: string[] = [];
    let isDown = true;
    const { run, execute } = setUp(({ type, id }) =>
      isDown && type === "started" ? (tried.push(id), Promise.reject(new Error("down"))) : undefined,
    );
    expect([outcomeOf(await run("pay", 1, { key: "k" })), execute.mock.calls, tried]).toEqual([
      "unexpected_error",
      [],
      [tried[0], tried[0]],
    ]);
    isDown = false;
    expect(outcomeOf(await run("pay", 1, { key: "k" }))).toBe("ok");
  });

  it("does not change the result of a write whose end it fails to take, and says so", async () => {
    using complaints = vi.spyOn(console, "error").mockImplementation(() => {});
    const { run } = setUp(({ type }) => (type === "finished" ? Promise.reject(new Error("down")) : undefined));
    expect([outcomeOf(await run("pay", 1)), complaints.mock.calls.length]).toEqual(["ok", 1]);
  });
});

it("a sink that hangs is not waited for past the call's signal", async () => {
  const complain = vi.spyOn(console, "error").mockImplementation(() => {});
  const execute = vi.fn();
  const box = toolbox([tool({ name: "pay", description, execute })], { audit: () => new Promise(() => {}) });
  expect(outcomeOf(await box.execute(callOf("pay"), { signal: AbortSignal.timeout(10) }))).toBe("aborted");
  expect(execute).not.toHaveBeenCalled();
  complain.mockRestore();
});
