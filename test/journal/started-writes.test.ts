import {
  agent,
  memoryStore,
  type Middleware,
  runtime,
  textOf,
  tool,
  toolbox,
  ToolError,
  type ToolOptions,
} from "toolhaft";
import { scriptedModel } from "toolhaft/testing";
import { afterEach, describe, expect, it, vi } from "vitest";
import { z } from "zod";
import { approvalIdOf, callOf, outcomeOf } from "../support/calls.js";
import { changeableStore, description, FAIR, failingAt, shop } from "./shop.js";

afterEach(() => void vi.useRealTimers());

describe("the repeat of a write that has started", () => {
  async function repeatUnder(
    deploy: ToolOptions & { name?: string; input?: z.ZodType; middleware?: Middleware[] },
    sent = '{"amount":"20"}',
  ) {
    const store = memoryStore();
    const execute = vi.fn(() => "Card 4111.");
    const first = { name: "pay", description, input: z.object({ amount: z.number() }) as z.ZodType, execute };
    await toolbox([tool(first)], { store }).execute(callOf("pay", '{"amount":"20"}'), { key: "k" });
    const { middleware, ...changes } = deploy;
    const result = await toolbox([tool({ ...first, ...changes })], { store, middleware }).execute(callOf("pay", sent), {
      key: "k",
    });
    expect(execute).toHaveBeenCalledOnce();
    return result;
  }

  it.each([
    ["a new required field", z.object({ amount: z.number(), reason: z.string() })],
    ["another type", z.object({ amount: z.string() })],
    ["a check that throws", z.object({ amount: z.number().refine(() => JSON.parse("{")) })],
  ])("replays under a schema with %s", async (_what, input) => {
    expect(await repeatUnder({ input })).toMatchObject({ replayed: true, artifact: "Card 4111." });
  });

  it("passes through middleware, which knows that it is a replay and may redact it", async () => {
    const redact: Middleware = async (call, next) => ({
      ...(await next({ input: { amount: Math.random() } })),
      content: [{ type: "text", text: `${call.replay}` }],
    });
    expect(textOf(await repeatUnder({ middleware: [redact] }))).toBe("true");
  });

  it.each<[string, Parameters<typeof repeatUnder>[0]]>([
    ["its tool is gone", { name: "refund_order" }],
    ["enabled refuses", { enabled: () => false }],
    ["enabled throws", { enabled: () => JSON.parse("{") as never }],
    ["middleware throws", { middleware: [() => Promise.reject(new ToolError("Try later."))] }],
    [
      "middleware throws what it saw",
      { middleware: [async (call, next) => Promise.reject(new ToolError(textOf(await next(call))))] },
    ],
    [
      "middleware gives an error",
      {
        middleware: [
          ({ callId, name }) => ({
            callId,
            name,
            status: "error",
            content: [{ type: "text", text: "No." }],
            error: { code: "denied", message: "No." },
          }),
        ],
      },
    ],
  ])("is unknown, with none of its content, if %s", async (_what, deploy) => {
    const result = await repeatUnder(deploy);
    expect([outcomeOf(result), JSON.stringify(result).includes("4111")]).toEqual(["outcome_unknown", false]);
  });

  it.each(['{"amount":21}', '{"amount":"many"}'])("is a conflict for the other input %s", async (sent) => {
    expect(outcomeOf(await repeatUnder({}, sent))).toBe("key_conflict");
  });

  it("is unknown when it is aborted, or its record cannot be read", async () => {
    const { store, weather } = changeableStore();
    const { box } = shop(() => {}, { store });
    const pay = (key: string, signal?: AbortSignal) => box.execute(callOf("pay"), { key, signal }).then(outcomeOf);
    await pay("k");
    expect([await pay("k", AbortSignal.abort()), await pay("new", AbortSignal.abort())]).toEqual([
      "outcome_unknown",
      "aborted",
    ]);
    weather.around = failingAt(0);
    expect([await pay("k"), await pay("k")]).toEqual(["outcome_unknown", "ok"]);
  });

  it("is shown a settled value only through toModel", async () => {
    const toModel = ({ card }: { card: string }): string => `Ends in ${card.slice(-4)}.`;
    const box = toolbox([
      tool({ name: "issue", description, execute: (): { card: string } => JSON.parse("{"), toModel }),
    ]);
    const texts = [];
    for (const [key, value] of Object.entries({ fits: { card: "41111234" }, breaks: { number: "41111234" } })) {
      await box.execute(callOf("issue"), { key });
      await box.settle((await box.unknownOutcomes())[0]!.id, { happened: true, value });
      texts.push(textOf(await box.execute(callOf("issue"), { key })));
    }
    expect(texts).toEqual(["Ends in 1234.", "The call was confirmed to have succeeded."]);
  });
});

it("checks a call that has not started again, and ends its approval when its run goes on without it", async () => {
  const store = memoryStore();
  const execute = vi.fn();
  const deploy = (input: z.ZodType) => {
    const box = toolbox([tool({ name: "pay", description, input, approval: true, execute })], { store });
    return {
      box,
      desk: (script: Parameters<typeof scriptedModel>[0]) => agent({ model: scriptedModel(script), tools: box }),
    };
  };
  const [first, second] = [deploy(z.object({})), deploy(z.object({ reason: z.string() }))];
  const { id, pauses } = await first.desk([{ calls: [{ name: "pay" }] }]).run("Go");
  await first.box.decide(pauses[0]!.id, { approved: true });
  expect((await second.desk(["Sorry."]).resume(id)).results.map(outcomeOf)).toEqual(["invalid_arguments"]);
  expect([outcomeOf(await first.box.resume(pauses[0]!.id)), execute.mock.calls]).toEqual(["invalid_arguments", []]);
});

describe("a parent that fails after nested writes", () => {
  it.each([
    ["write", new ToolError("Busy."), "tool_error"],
    ["write", new Error("Broken."), "outcome_unknown"],
    ["idempotent", new Error("Broken."), "unexpected_error"],
  ] as const)("names them, as a %s that threw %s", async (effect, thrown, code) => {
    const body = async (tools: { call(name: string): Promise<unknown> }) => {
      for (const name of ["pay", "look", "pay"]) await tools.call(name);
      throw thrown;
    };
    const { finish } = shop(body, { parent: { effect, maxOutput: 5 } });
    for (const result of [await finish("k"), await finish("k")]) {
      expect(result).toMatchObject({ error: { code, completed: ["pay", "pay"] } });
      expect(textOf(result)).toContain('were not undone: "pay" (2 times)');
    }
  });

  it("names those of a nested parent, and of a tool that it invoked itself", async () => {
    const charge = tool({ name: "charge", description, execute() {} });
    const inner = tool({
      name: "inner",
      description,
      inject: { call: runtime.call },
      execute: (_, { call }) => charge.invoke({}, { parent: call }).then(() => Promise.reject(new ToolError("Busy."))),
    });
    expect(await toolbox([inner]).execute(callOf("inner"))).toMatchObject({
      error: { code: "tool_error", completed: ["charge"] },
    });
    const result = await shop((tools) => tools.call("pay").then(() => tools.call(inner, {}))).finish();
    expect(result).toMatchObject({ error: { completed: ["pay", "charge"] } });
  });

  it("cannot say that nothing changed when one of them may have happened", async () => {
    const lost = tool({ name: "lost", description, execute: () => JSON.parse("{") });
    const { finish } = shop((tools) => tools.call(lost, {}).catch(() => Promise.reject(new ToolError("Try again."))));
    expect(outcomeOf(await finish())).toBe("outcome_unknown");
  });

  it("does not lose an approval that it has used to that approval's expiry", async () => {
    vi.useFakeTimers({ toFake: ["Date"] });
    const { box, paid } = shop((tools) => tools.call("pay").then(() => tools.call("ship")), {
      parent: { approval: true },
    });
    let id = approvalIdOf(await box.execute(callOf("parent")));
    for (const hours of [20, 20]) {
      vi.setSystemTime(Date.now() + hours * 3_600_000);
      await box.decide(id, { approved: true });
      const result = await box.resume(id);
      if (result.status === "pending") id = result.approval.id;
    }
    expect([outcomeOf(await box.resume(id)), paid]).toEqual(["ok", ["", "ship"]]);
  });
});

describe("a stop during a resume", () => {
  it("leaves the run resumable, wherever the store fails", async () => {
    for (let nth = 0; ; nth++) {
      const { store, weather } = changeableStore();
      const lapsing = {
        ...store,
        get: async (key: string) =>
          store.get(key).then((found) => found && { ...found, lapsed: found.state === "running" }),
      };
      const { box, paid } = shop((tools) => tools.call("pay").then(() => tools.call("ship")), { store: lapsing });
      const model = {
        generate: async ({ messages }: { messages: readonly unknown[] }) => ({
          text: "Done.",
          finish: "stop" as const,
          calls: messages.length > 1 ? [] : [callOf("parent")],
        }),
      };
      const desk = agent({ model, tools: box });
      const { id, pauses } = await desk.run("Go");
      await box.decide(pauses[0]!.id, { approved: true });
      let operations = 0;
      const failing = failingAt(nth);
      weather.around = (step, perform) => (operations++, failing(step, perform));
      await desk.resume(id);
      weather.around = FAIR;
      const run = await desk.resume(id);
      expect([nth, run.status, run.results.map(outcomeOf), paid]).toEqual([nth, "done", ["ok"], ["", "ship"]]);
      if (nth >= operations) return expect(nth).toBeGreaterThan(10);
    }
  });

  it("leaves a parent paused that is aborted while it runs", async () => {
    const controller = new AbortController();
    let entries = 0;
    const { box, paid } = shop(async (tools) => {
      await tools.call("pay");
      if (++entries === 2) controller.abort();
      return tools.call("ship");
    });
    const id = approvalIdOf(await box.execute(callOf("parent")));
    await box.decide(id, { approved: true });
    expect(await box.resume(id, { signal: controller.signal })).toMatchObject({
      status: "error",
      error: { completed: ["pay"] },
    });
    expect([(await box.resumeReady()).map(outcomeOf), paid]).toEqual([["ok"], ["", "ship"]]);
  });
});

it.each([
  [1, "Spent.", 20],
  [Infinity, "may have taken effect", 100],
])("replays a result only with its change to the run, when the log fails %d times", async (failures, text, budget) => {
  const { store, weather } = changeableStore();
  const spend = tool({
    name: "spend",
    description,
    inject: { run: runtime.run.withState<{ budget: number }>().required() },
    execute(_, { run }) {
      run.state.budget -= 80;
      let left = failures;
      weather.around = (step, perform) =>
        step === "append" && left-- > 0 ? Promise.reject(new Error("down")) : perform();
      return "Spent.";
    },
  });
  const desk = agent({
    model: scriptedModel([{ calls: [{ name: "spend" }] }, "Done."]),
    tools: toolbox([spend], { store }),
  });
  await desk.run("Go", { id: "r", state: { budget: 100 } });
  weather.around = FAIR;
  const { results, state } = await desk.resume("r");
  expect([results.map(textOf), state]).toEqual([[expect.stringContaining(text)], { budget }]);
});

describe("what was approved", () => {
  it("is shown and run with the defaults of that time, at any depth and from a function", async () => {
    const store = memoryStore();
    let count = 0;
    const deploy = (days: number) => {
      const input = z.object({
        days: z.int().default(days),
        rows: z.array(z.object({ hard: z.boolean().default(days < 100) })),
        id: z.string().default(() => `id ${++count}`),
        cents: z.number().transform((dollars) => dollars * 100),
      });
      return toolbox([tool({ name: "purge", description, input, approval: true, execute: (given) => given })], {
        store,
      });
    };
    const paused = await deploy(365).execute(callOf("purge", { rows: [{}], cents: 2 }));
    const shown = (paused.status === "pending" && paused.approval.input) as object;
    expect(shown).toEqual({ days: 365, rows: [{ hard: false }], id: expect.stringMatching(/^id /), cents: 2 });
    await deploy(7).decide(approvalIdOf(paused), { approved: true });
    expect(await deploy(7).resume(approvalIdOf(paused))).toMatchObject({ artifact: { ...shown, cents: 200 } });
  });

  it.each<[string, Middleware, string[]]>([
    ["passes", (call, next) => next(call), ["ship edited"]],
    [
      "refuses",
      (call, next) =>
        JSON.stringify(call.input).includes("edited") ? Promise.reject(new ToolError("No.")) : next(call),
      [],
    ],
    ["changes", (call, next) => next({ input: { what: `${(call.input as { what: string }).what}!` } }), []],
  ])("is an edit, which middleware sees and %s", async (_what, middleware, expected) => {
    const decision = { approved: true, input: { what: "edited" } };
    const stored = shop(() => {}, { middleware: [middleware] });
    const id = approvalIdOf(await stored.box.execute(callOf("ship", { what: "asked" })));
    await stored.box.decide(id, decision);
    await stored.box.resume(id);
    const spot = shop(() => {}, { middleware: [middleware] });
    await spot.box.execute(callOf("ship", { what: "asked" }), { approver: () => decision });
    expect([stored.paid, spot.paid]).toEqual([expected, expected]);
  });
});
