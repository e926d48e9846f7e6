import {
  fromContext,
  type Middleware,
  runtime,
  type Siblings,
  textOf,
  tool,
  toolbox,
  type ToolOptions,
} from "toolhaft";
import { afterEach, describe, expect, it, vi } from "vitest";
import { z } from "zod";
import { approvalIdOf, artifactOf, callOf, outcomeOf, sleep } from "../support/calls.js";

const context = { user: "ann" };

function setUp({
  middleware = [] as Middleware[],
  body = (_tools: Siblings): unknown => 0,
  parent = {} as ToolOptions,
} = {}) {
  const paid: number[] = [];
  const keys: string[] = [];
  const pay = tool({
    name: "pay",
    description: "Pays.",
    input: z.object({ amount: z.number() }),
    inject: { user: fromContext<string>() },
    approval: async ({ amount }) => amount > 50,
    execute: ({ amount }) => sleep(1).then(() => (paid.push(amount), amount)),
  });
  const plan = tool({
    name: "plan",
    description: "Pays through a sibling.",
    effect: "idempotent",
    ...parent,
    inject: { tools: runtime.tools.required(), key: runtime.idempotencyKey },
    execute: (_, { tools, key }) => (keys.push(key), body(tools)),
  });
  const box = toolbox([pay, plan], { actor: ({ user }) => user, middleware });
  const pause = async (options = {}) =>
    approvalIdOf(await box.execute(callOf("pay", { amount: 99 }), { context, ...options }));
  return { paid, keys, pay, box, pause };
}
afterEach(() => void vi.useRealTimers());

describe("an approval", () => {
  it("pauses a call, which then runs once however often it is resumed", async () => {
    const { box, pause, paid } = setUp();
    const id = await pause();
    expect(approvalIdOf(await box.resume(id, { context }))).toBe(id);
    expect(await box.approvals()).toMatchObject([{ id, name: "pay", input: { amount: 99 }, actor: "ann" }]);
    await box.decide(id, { approved: true, by: "supervisor-4", reason: "Checked." });
    const results = await Promise.all([1, 2, 3].map(() => box.resume(id, { context })));
    expect(results.map(({ callId, replayed }) => [callId, replayed])).toEqual([
      ["call_1", undefined],
      ["call_1", true],
      ["call_1", true],
    ]);
    expect([paid, await box.approvals()]).toEqual([[99], []]);
    expect((await box.approval(id))?.decision).toEqual({
      approved: true,
      by: "supervisor-4",
      reason: "Checked.",
      at: expect.any(Number),
    });
  });

  it("is decided once, by a real boolean, under its own id", async () => {
    const { box, pause } = setUp();
    const id = await pause();
    await expect(box.decide(id, { approved: "false" as never })).rejects.toThrow(/approved: true/);
    await expect(box.decide(id.slice(0, 33) + "0".repeat(32), { approved: true })).rejects.toThrow(/no approval/);
    const decisions = await Promise.allSettled([
      box.decide(id, { approved: false, reason: "Too much." }),
      box.decide(id, { approved: true }),
    ]);
    expect(decisions.map(({ status }) => status)).toEqual(["fulfilled", "rejected"]);
    expect(textOf(await box.resume(id, { context }))).toMatch(/denied.*Too much/);
  });

  it("is one for all repeats of a key, and a denial is recorded", async () => {
    const { box, pause, paid } = setUp();
    const [id, same] = await Promise.all([pause({ key: "k" }), pause({ key: "k" })]);
    expect(same).toBe(id);
    const run = (key: string, approved: boolean) =>
      box.execute(callOf("pay", { amount: 99 }), { context, key, approver: () => approved });
    await box.decide(id, { approved: false });
    expect([await run("k", true), await run("spot", false), await run("spot", true)].map(outcomeOf)).toEqual(
      Array(3).fill("denied"),
    );
    expect(paid).toEqual([]);
  });

  it("cannot be resumed by another actor, or made without one", async () => {
    const { box, pause, pay, paid } = setUp();
    const id = await pause();
    await box.decide(id, { approved: true });
    await expect(box.resume(id, { context: { user: "bob" } })).rejects.toThrow(/another actor/);
    await expect(toolbox([pay]).execute(callOf("pay", { amount: 99 }), { context })).rejects.toThrow(/needs an actor/);
    expect(paid).toEqual([]);
  });

  it("expires after a day, unless its call has run", async () => {
    vi.useFakeTimers({ toFake: ["Date"] });
    const { box, pause, paid } = setUp();
    const ids = [await pause(), await pause(), await pause()] as const;
    await Promise.all([box.decide(ids[1], { approved: true }), box.decide(ids[2], { approved: true })]);
    await box.resume(ids[2], { context });
    vi.setSystemTime(Date.now() + 24 * 3600 * 1000);
    await expect(box.decide(ids[0], { approved: true })).rejects.toThrow(/expired/);
    expect((await Promise.all(ids.map((id) => box.resume(id, { context })))).map(outcomeOf)).toEqual([
      "denied",
      "denied",
      "ok",
    ]);
    expect(paid).toEqual([99]);
  });

  it("covers the input that middleware gave, and no other", async () => {
    let extra = 1;
    const add: Middleware = (call, next) =>
      next({ ...call, input: { amount: (call.input as { amount: number }).amount + extra } });
    const { box, pause, paid } = setUp({ middleware: [add] });
    const ids = [await pause(), await pause()] as const;
    for (const id of ids) await box.decide(id, { approved: true });
    expect(artifactOf(await box.resume(ids[0], { context }))).toBe(100);
    extra = -90;
    expect((await Promise.all(ids.map((id) => box.resume(id, { context })))).map(outcomeOf)).toEqual(["ok", "denied"]);
    expect(paid).toEqual([100]);
  });

  it("still stands after a resume that was aborted", async () => {
    const { box, pause, paid } = setUp();
    const id = await pause();
    await box.decide(id, { approved: true });
    expect(outcomeOf(await box.resume(id, { context, signal: AbortSignal.abort() }))).toBe("aborted");
    await box.resume(id, { context });
    expect(paid).toEqual([99]);
  });

  it("fails closed when its rule or its approver throws or gives no answer", async () => {
    const execute = vi.fn();
    const run = (approval: unknown, approver?: () => never) =>
      toolbox([tool({ name: "t", description: "Guarded.", approval: approval as true, execute })]).execute(
        callOf("t"),
        { approver },
      );
    expect(outcomeOf(await run(() => JSON.parse("{")))).toBe("unexpected_error");
    expect(outcomeOf(await run(() => {}))).toBe("pending");
    expect(outcomeOf(await run(true, () => JSON.parse("{") as never))).toBe("unexpected_error");
    await expect(run(true, () => undefined as never)).rejects.toThrow(/approved: true/);
    expect(execute).not.toHaveBeenCalled();
  });
});

describe("a sibling's approval", () => {
  const payAll = (tools: Siblings) => Promise.all([5, 60, 5, 70].map((amount) => tools.call("pay", { amount })));

  it.each([[undefined], ["k"]])("pauses its parent, whose finished siblings replay (key: %s)", async (key) => {
    const { box, paid, keys } = setUp({ body: payAll });
    let result = await box.execute(callOf("plan"), { context, key });
    const asked = [];
    while (result.status === "pending") {
      asked.push(result.approval.input);
      await box.decide(result.approval.id, { approved: true });
      result = await box.resume(result.approval.id, { context });
    }
    expect(asked).toEqual([{ amount: 60 }, { amount: 70 }]);
    expect([artifactOf(result), paid.toSorted((a, b) => a - b), new Set(keys).size]).toEqual([
      [5, 60, 5, 70],
      [5, 5, 60, 70],
      1,
    ]);
  });

  it("cannot be swallowed, and nothing starts after it", async () => {
    const { box, paid } = setUp({
      body: (tools) =>
        tools
          .call("pay", { amount: 60 })
          .catch(() => tools.call("pay", { amount: 1 }))
          .catch(() => "swallowed"),
    });
    expect([outcomeOf(await box.execute(callOf("plan"), { context })), paid]).toEqual(["pending", []]);
  });

  it("when denied, is the parent's denial unless it is caught", async () => {
    const { box } = setUp({ body: (tools) => tools.call("pay", { amount: 60 }) });
    const id = approvalIdOf(await box.execute(callOf("plan"), { context }));
    await box.decide(id, { approved: false });
    expect(outcomeOf(await box.resume(id, { context }))).toBe("denied");
  });

  it("under a write is approval_required, unless there is an approver", async () => {
    const body = (tools: Siblings) => tools.call("pay", { amount: 60 }).catch((error: { code: string }) => error.code);
    const { box } = setUp({ body, parent: { effect: "write" } });
    expect(artifactOf(await box.execute(callOf("plan"), { context }))).toBe("approval_required");
    expect(artifactOf(await box.execute(callOf("plan"), { context, approver: () => true }))).toBe(60);
  });
});
