import {
  agent,
  fromContext,
  memoryStore,
  type PolicyCall,
  type PolicyRule,
  runtime,
  SetupError,
  textOf,
  tool,
  toolbox,
} from "toolhaft";
import { scriptedModel } from "toolhaft/testing";
import { describe, expect, it, vi } from "vitest";
import { z } from "zod";
import { approvalIdOf, callOf, outcomeOf } from "../support/calls.js";

const description = "A tool under test.";
const context = { user: "ann", tenant: "acme" };
const actor = ({ user }: { user: string }): string => user;
const amountOf = ({ input }: PolicyCall): number => (input as { amount: number }).amount;

function setUp(policy: PolicyRule[], options = {}) {
  const paid: number[] = [];
  const pay = tool({
    name: "pay",
    description,
    tags: ["money"],
    input: z.object({ amount: z.number().default(7) }),
    ...options,
    execute: ({ amount }) => paid.push(amount),
  });
  const box = toolbox([pay], { policy, actor });
  return {
    paid,
    pay,
    box,
    run: (input: object = {}, more = {}) => box.execute(callOf("pay", input), { context, ...more }),
  };
}

describe("a rule", () => {
  it("sees the call as the function will, and cannot change it", async () => {
    const seen: unknown[] = [];
    const { run, paid } = setUp([
      (call) => void (seen.push(structuredClone({ ...call })), Object.assign(call.input as object, { amount: 0 })),
    ]);
    await run({}, { untrusted: ["web"] });
    expect(seen).toEqual([
      {
        name: "pay",
        input: { amount: 7 },
        effect: "write",
        tags: ["money"],
        actor: "ann",
        context,
        untrusted: ["web"],
      },
    ]);
    expect(paid).toEqual([7]);
  });

  it.each<[string, PolicyRule[], string]>([
    ["nothing", [() => {}], "ok"],
    ["an ask", [async () => ({ ask: "Why?" })], "pending"],
    ["a denial after an ask", [() => ({ ask: "Why?" }), () => ({ deny: "No." })], "denied"],
    ["a throw", [() => Promise.reject(new Error("hunter2"))], "unexpected_error"],
  ])("decides by %s", async (_what, policy, outcome) => {
    const { run, paid } = setUp(policy);
    const result = await run();
    expect([outcomeOf(result), paid.length]).toEqual([outcome, outcome === "ok" ? 1 : 0]);
    expect(textOf(result)).not.toContain("hunter2");
  });

  it.each([false, true, { denied: "No." }, { deny: true }, { ask: "Why?", form: "caller" }])(
    "that gives %o is a mistake, and stops the call",
    async (verdict) => {
      const { run, paid } = setUp([() => verdict as never]);
      await expect(run()).rejects.toThrow(SetupError);
      expect(paid).toEqual([]);
    },
  );

  it("joins the tool's own approval into one pause, with the strictest of each", async () => {
    const { run } = setUp(
      [() => ({ ask: "Large.", from: "caller", expiresIn: 1000 }), () => ({ ask: "New customer." })],
      {
        approval: { from: "caller", message: "Always." },
      },
    );
    const result = await run();
    const [pause] = result.status === "pending" ? result.pauses : [];
    expect([pause?.message, pause?.from, pause!.expiresAt - pause!.at]).toEqual([
      "Always.\nLarge.\nNew customer.",
      "reviewer",
      1000,
    ]);
  });

  it("is asked again on a resume with the edit, and never for a replay", async () => {
    const rule = vi.fn<PolicyRule>((call) => (amountOf(call) > 500 ? { deny: "Too much." } : { ask: "Check it." }));
    const { run, box, paid } = setUp([rule]);
    const outcomes = [];
    for (const amount of [900, 90]) {
      const id = approvalIdOf(await run({ amount: 100 }));
      await box.decide(id, { approved: true, input: { amount } });
      outcomes.push(outcomeOf(await box.resume(id, { context })));
      if (amount === 90) outcomes.push((await box.resume(id, { context })).replayed);
    }
    expect([outcomes, paid, rule.mock.calls.map(([call]) => amountOf(call))]).toEqual([
      ["denied", "ok", true],
      [90],
      [100, 900, 100, 90],
    ]);
  });

  it("judges an approver's edit too", async () => {
    const { run, paid } = setUp([(call) => (amountOf(call) > 500 ? { deny: "Too much." } : { ask: "Check it." })]);
    expect([outcomeOf(await run({}, { approver: () => ({ approved: true, input: { amount: 900 } }) })), paid]).toEqual([
      "denied",
      [],
    ]);
  });

  it("that now wants a reviewer is not met by what the caller could approve", async () => {
    let from: "caller" | "reviewer" = "caller";
    const { run, box, paid } = setUp([() => ({ ask: "Check it.", from })]);
    const first = approvalIdOf(await run());
    await box.decide(first, { approved: true, input: { amount: 5 } });
    from = "reviewer";
    const second = approvalIdOf(await box.resume(first, { context }));
    expect(await box.pauses()).toMatchObject([{ id: second, from: "reviewer", input: { amount: 5 } }]);
    await box.decide(second, { approved: true });
    await box.resume(second, { context });
    expect(paid).toEqual([5]);
  });

  it("does not use up the key of a call that it denies", async () => {
    let isClosed = true;
    const { run } = setUp([() => (isClosed ? { deny: "Closed." } : undefined)]);
    expect(textOf(await run({}, { key: "k" }))).toMatch(/denied.*Closed/);
    isClosed = false;
    expect(outcomeOf(await run({}, { key: "k" }))).toBe("ok");
  });

  it("holds from every toolbox around a tool, once, also for an object tool and an agent's tools", async () => {
    const seen: string[] = [];
    const noting =
      (label: string): PolicyRule<{ tenant?: string }> =>
      (call) =>
        void seen.push(`${label} ${call.name} ${call.context.tenant}`);
    const shared = noting("shared");
    const leaf = (name: string) => tool({ name, description, execute: () => "done" });
    const parent = tool({
      name: "parent",
      description,
      inject: { tools: runtime.tools.required() },
      execute: (_, { tools }) => tools.call(leaf("unlisted"), {}),
    });
    const model = scriptedModel([{ calls: [{ name: "inner" }] }, "Done."]);
    const helper = agent({ model, tools: toolbox([leaf("inner")]) }).asTool({ name: "helper", description });
    const box = toolbox([toolbox([parent], { policy: [noting("own"), shared] }), helper], { policy: [shared] });
    await box.execute(callOf("parent"), { context });
    await box.execute(callOf("helper", { input: "Go." }), { context });
    expect(seen).toEqual(
      ["shared parent", "own parent", "shared unlisted", "own unlisted", "shared helper", "shared inner"].map(
        (line) => `${line} acme`,
      ),
    );
  });
});

describe("tool.with", () => {
  it("gives a copy with other options, and leaves the tool as it was", async () => {
    const { pay, paid } = setUp([]);
    const guarded = pay.with({
      name: "pay_large",
      approval: ({ amount }) => (amount ?? 0) > 5,
      toModel: (count) => `Payment ${count}.`,
    });
    const box = toolbox([pay, guarded]);
    const results = await box.executeAll([callOf("pay"), callOf("pay_large"), callOf("pay_large", { amount: 1 })]);
    expect([results.map(outcomeOf), textOf(results[2]!), paid.toSorted((a, b) => a - b)]).toEqual([
      ["ok", "pending", "ok"],
      "Payment 2.",
      [1, 7],
    ]);
    expect(guarded.spec).toEqual({ ...pay.spec, name: "pay_large" });
  });

  it("keeps an approval unless it is switched off in so many words", async () => {
    const { pay } = setUp([], { approval: true });
    const outcomes = [{ approval: undefined }, { timeout: 5 }, { approval: false }].map((options) =>
      toolbox([pay.with(options)]).execute(callOf("pay")),
    );
    expect((await Promise.all(outcomes)).map(outcomeOf)).toEqual(["pending", "pending", "ok"]);
  });

  it("makes a read a write that starts once", async () => {
    const execute = vi.fn(() => Promise.reject(new Error("lost")));
    const box = toolbox([tool({ name: "get", description, effect: "read", execute }).with({ effect: "write" })], {
      store: memoryStore(),
    });
    for (const _ of [1, 2]) expect(outcomeOf(await box.execute(callOf("get"), { key: "k" }))).toBe("outcome_unknown");
    expect(execute).toHaveBeenCalledOnce();
  });

  it.each([
    [{ aproval: true }, /no option "aproval". Did you mean "approval"/],
    [{ execute() {} }, /no option "execute"/],
    [{ retry: { attempts: 2 } }, /is a write/],
    [{ timeout: -1 }, /invalid "timeout"/],
  ])("refuses %o", (options, message) => {
    const pay = tool({ name: "pay", description, inject: { user: fromContext<string>() }, execute() {} });
    expect(() => pay.with(options as never)).toThrow(message);
  });
});

it("a call that is denied on its resume is no longer ready, and only its host can resume it again", async () => {
  let verdict: { deny: string } | undefined;
  let paid = 0;
  const pay = tool({ name: "pay", description: "Pays.", approval: true, execute: () => ++paid });
  const box = toolbox([pay], { policy: [() => verdict] });
  const id = approvalIdOf(await box.execute(callOf("pay")));
  await box.decide(id, { approved: true });
  verdict = { deny: "Frozen." };
  expect(outcomeOf(await box.resume(id))).toBe("denied");

  verdict = undefined;
  expect([await box.pauses({ state: "ready" }), await box.resumeReady(), paid]).toEqual([[], [], 0]);
  expect([outcomeOf(await box.resume(id)), paid]).toEqual(["ok", 1]);
});
