import { memoryStore, type Middleware, type Quota, runtime, type Store, steps, textOf, tool, toolbox } from "toolhaft";
import { afterEach, describe, expect, it, vi } from "vitest";
import { z } from "zod";
import { intercept } from "../stores/intercept.js";
import { approvalIdOf, callOf, outcomeOf } from "../support/calls.js";

const description = "A tool under test.";
const DAY = 86_400_000;
type Context = { user: string; tenant?: string };

function setUp(
  quota: Partial<Quota<Context>>,
  options = {},
  more: { store?: Store; middleware?: Middleware[]; quotas?: Quota<Context>[] } = {},
) {
  const execute = vi.fn((): unknown => "Refunded.");
  const refund = tool({
    name: "refund",
    description,
    input: z.object({ amount: z.number().optional() }),
    ...options,
    execute,
  });
  const quotas = [{ name: "refunds", limit: 2, every: DAY, ...quota }, ...(more.quotas ?? [])];
  const box = toolbox([refund, tool({ name: "other", description, execute() {} })], {
    ...more,
    quotas,
    actor: ({ user }: Context) => user,
  });
  const run = (amount?: number, context: Context = { user: "ann" }, key?: string) =>
    box.execute(callOf("refund", { amount }), { context, key });
  const outcomes = async (...amounts: (number | undefined)[]) => {
    const all = [];
    for (const amount of amounts) all.push(outcomeOf(await run(amount)));
    return all;
  };
  return { execute, box, run, outcomes };
}
afterEach(() => void vi.useRealTimers());

describe("a quota", () => {
  it("lets exactly its limit of racing calls start, for each actor", async () => {
    const { run, execute } = setUp({ limit: 10 });
    const results = await Promise.all(
      Array.from({ length: 200 }, (_, index) => run(1, { user: index % 2 ? "ann" : "bob" })),
    );
    expect([execute.mock.calls.length, results.filter((result) => outcomeOf(result) === "denied").length]).toEqual([
      20, 180,
    ]);
  });

  it("adds up costs for whoever per names, and covers only its tools", async () => {
    const { run, box } = setUp({
      limit: 0.3,
      tools: ["refund"],
      cost: ({ amount }) => amount,
      per: ({ tenant }) => tenant!,
    });
    const results = [await run(0.1, { user: "ann", tenant: "a" }), await run(0.2, { user: "bob", tenant: "a" })];
    results.push(await run(0.1, { user: "cy", tenant: "a" }), await run(0.1, { user: "cy", tenant: "b" }));
    results.push(await box.execute(callOf("other"), { context: { user: "ann", tenant: "a" } }));
    expect(results.map(outcomeOf)).toEqual(["ok", "ok", "denied", "ok", "ok"]);
    await expect(run(0.1)).rejects.toThrow(/"per" to return a non-empty string/);
  });

  it("denies a cost that is negative or no number, and gains nothing by it", async () => {
    const { outcomes } = setUp({ cost: ({ amount }) => (amount === 99 ? Infinity : amount) });
    expect(await outcomes(-5, undefined, 99, 3, 2, 1)).toEqual([
      "denied",
      "denied",
      "denied",
      "denied",
      "ok",
      "denied",
    ]);
  });

  it("says when to try again, and then lets the same key run", async () => {
    vi.useFakeTimers({ toFake: ["Date"], now: Date.UTC(2026, 0, 5, 15) });
    const { run } = setUp({ limit: 1 });
    await run();
    expect(textOf(await run(1, undefined, "k"))).toContain("Try again after 2026-01-06T00:00:00.000Z");
    vi.setSystemTime(Date.UTC(2026, 0, 6));
    expect(outcomeOf(await run(1, undefined, "k"))).toBe("ok");
    // A process whose clock is behind does not reopen the day before.
    vi.setSystemTime(Date.UTC(2026, 0, 5, 23, 59));
    expect(outcomeOf(await run())).toBe("denied");
  });

  it("charges once for a pause, a resume and a replay", async () => {
    const { run, box } = setUp({}, { approval: true });
    const outcomes = [];
    for (const _ of [1, 2, 3]) {
      const id = approvalIdOf(await run());
      await box.decide(id, { approved: true });
      for (const _again of [1, 2]) outcomes.push(outcomeOf(await box.resume(id, { context: { user: "ann" } })));
    }
    expect(outcomes).toEqual(["ok", "ok", "ok", "ok", "denied", "denied"]);
  });

  it("charges once for retries, its own or middleware's", async () => {
    const twice: Middleware = (call, next) => next(call).then(() => next(call));
    const { outcomes, execute } = setUp({}, { effect: "read", retry: { attempts: 2 } }, { middleware: [twice] });
    execute.mockImplementation(() => Promise.reject(new Error("flaky")));
    expect([await outcomes(1, 1, 1), execute.mock.calls.length]).toEqual([
      ["unexpected_error", "unexpected_error", "denied"],
      8,
    ]);
  });

  it("charges a parent once however often it is entered, and each nested call, also behind a prefix", async () => {
    const refund = tool({ name: "refund", description, execute: () => "Refunded." });
    const plan = tool({
      name: "plan",
      description,
      inject: { steps, tools: runtime.tools.required() },
      async execute(_, { steps, tools }) {
        for (const round of [1, 2, 3])
          await Promise.all([steps.ask("go", { message: `Round ${round}?` }), tools.call("refund")]);
      },
    });
    const quotas = [
      { name: "plans", tools: ["plan"], limit: 1, every: DAY },
      { name: "refunds", tools: ["refund"], limit: 2, every: DAY },
    ];
    const box = toolbox([plan, refund], { quotas }).prefix("shop_");
    let result = await box.execute(callOf("shop_plan"));
    while (result.status === "pending") {
      await box.answer(result.approval.id, "yes");
      result = await box.resume(result.approval.id);
    }
    expect(result).toMatchObject({
      error: {
        code: "denied",
        message: expect.stringContaining('"refunds"'),
        completed: ["shop_refund", "shop_refund"],
      },
    });
  });

  it("takes back its charge when another quota denies the call", async () => {
    const large: Quota<Context> = { name: "large", limit: 100, every: DAY, cost: ({ amount }) => amount };
    expect(await setUp({}, {}, { quotas: [large] }).outcomes(90, 90, 90, 10, 0)).toEqual([
      "ok",
      "denied",
      "denied",
      "ok",
      "denied",
    ]);
  });

  it("is not pushed out by traffic, nor reset by forget", async () => {
    const { box, outcomes } = setUp({ tools: ["refund"] }, {}, { store: memoryStore({ capacity: 1 }) });
    await outcomes(1, 1);
    for (const key of ["1", "2"]) await box.execute(callOf("other"), { context: { user: "ann" }, key });
    await box.forget("ann");
    expect(await outcomes(1)).toEqual(["denied"]);
  });

  it("stops the call when its count cannot be stored", async () => {
    const store = intercept(memoryStore(), (step, perform) =>
      step === "put waiting" ? Promise.reject(new Error("down")) : perform(),
    );
    const { outcomes, execute } = setUp({}, {}, { store });
    expect([await outcomes(1), execute.mock.calls]).toEqual([["unexpected_error"], []]);
  });

  it.each([
    [{ tools: ["refnud"] }, /names "refnud", which is no tool here/],
    [{ window: 5 }, /no option "window"/],
    [{ every: undefined }, /needs a "every"/],
    [{ limit: -1 }, /invalid "limit"/],
  ])("refuses %o", (quota, message) => expect(() => setUp(quota as never)).toThrow(message));
});
