import fc from "fast-check";
import { agent, fromContext, memoryStore, runtime, type Store, textOf, tool, toolbox } from "toolhaft";
import { scriptedModel, type ScriptStep } from "toolhaft/testing";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { approvalIdOf, callOf, gate, never, outcomeOf, recorder, sleep } from "../support/calls.js";

const description = "A tool under test.";
const context = { user: "ann" };
const actor = ({ user }: { user: string }): string => user;
const paying = (...amounts: number[]) => ({ calls: amounts.map((amount) => ({ name: "pay", arguments: { amount } })) });

function setUp(script: readonly ScriptStep[], store?: Store) {
  const paid: number[] = [];
  const pay = tool({
    name: "pay",
    description,
    input: z.object({ amount: z.number() }),
    inject: { user: fromContext<string>(), run: runtime.run.withState<{ total?: number }>().required() },
    approval: ({ amount }) => amount > 50,
    async execute({ amount }, { run }) {
      await sleep(1);
      run.state.total = (run.state.total ?? 0) + amount;
      return paid.push(amount);
    },
  });
  const box = toolbox([pay], { actor, store });
  const model = scriptedModel(script);
  return { paid, pay, box, model, helper: agent({ model, tools: box }) };
}

describe("a paused run", () => {
  it("goes on from its stored reply, with its state, and one of racing resumes drives it", async () => {
    const { helper, box, model, paid } = setUp([paying(5, 60, 70), "Done."]);
    const paused = await helper.run("Go", { context });
    expect([paused.status, paused.approvals.map(({ input }) => input)]).toEqual([
      "paused",
      [{ amount: 60 }, { amount: 70 }],
    ]);
    expect((await box.approvals()).map(({ runId }) => runId)).toEqual([paused.id, paused.id]);

    await box.decide(paused.approvals[0]!.id, { approved: true });
    expect((await helper.resume(paused.id, { context })).approvals).toEqual(paused.approvals.slice(1));
    await box.decide(paused.approvals[1]!.id, { approved: false });
    for (const run of await Promise.all([1, 2, 3].map(() => helper.resume(paused.id, { context })))) {
      expect([run.text, run.state, run.results.map(outcomeOf)]).toEqual([
        "Done.",
        { total: 65 },
        ["ok", "ok", "denied"],
      ]);
    }
    expect([paid, model.requests.length]).toEqual([[5, 60], 2]);
  });

  it("belongs to its actor, and needs one", async () => {
    const { helper, pay } = setUp([paying(60)]);
    const { id } = await helper.run("Go", { context });
    await expect(helper.resume(id, { context: { user: "bob" } })).rejects.toThrow(/no run .* for this actor/);
    const anonymous = agent({ model: scriptedModel([paying(60)]), tools: toolbox([pay]) });
    for (const start of [
      anonymous.run("Go", { context }),
      anonymous.run("Go", { context, id: "a" }),
      anonymous.resume(id, { context }),
    ]) {
      await expect(start).rejects.toThrow(/needs an actor/);
    }
  });
});

describe("a run's id", () => {
  it("replays for the same input, and is refused for another", async () => {
    const { helper, paid } = setUp([paying(5), "Done."]);
    const runs = await Promise.all([1, 2].map(() => helper.run("Go", { context, id: "r" })));
    expect([runs[1], paid]).toEqual([runs[0], [5]]);
    await expect(helper.run("Other", { context, id: "r" })).rejects.toThrow(/other input/);
  });
});

describe("what is stored", () => {
  function editor(edit: (state: Record<string, unknown>, step: number) => void, steps: number) {
    const inner = memoryStore();
    const stored = { size: 0 };
    const store: Store = {
      ...inner,
      append: (key, revision, entry) => ((stored.size += entry.length), inner.append(key, revision, entry)),
    };
    const change = tool({
      name: "change",
      description,
      inject: { run: runtime.run.required() },
      execute: (_, { run }) => edit(run.state, run.step),
    });
    const model = scriptedModel([...Array<ScriptStep>(steps).fill({ calls: [{ name: "change" }] }), "Done."]);
    return { stored, helper: agent({ model, tools: toolbox([change], { store }), maxSteps: Infinity }) };
  }

  it("rebuilds any sequence of states", async () => {
    const json = fc
      .jsonValue({ maxDepth: 3, stringUnit: fc.constantFrom("a", "b", "length", "__proto__") })
      .map((value) => JSON.parse(JSON.stringify(value)) as unknown);
    await fc.assert(
      fc.asyncProperty(fc.array(json, { minLength: 1, maxLength: 5 }), async (values) => {
        const { helper } = editor((state, step) => (state.value = values[step - 1]), values.length);
        const { id } = await helper.run("Go");
        expect((await helper.resume(id)).state).toEqual({ value: values.at(-1) });
      }),
      { seed: 6, numRuns: 200 },
    );
  });

  it("grows linearly with the steps, even as the state grows", async () => {
    const sizes = [];
    for (const steps of [10, 100]) {
      const { helper, stored } = editor((state) => ((state.notes ??= []) as string[]).push("x".repeat(200)), steps);
      await helper.run("Go");
      sizes.push(stored.size);
    }
    expect(sizes[1]).toBeLessThan(sizes[0]! * 11);
  });

  it("must be JSON, or the run fails and says why", async () => {
    const run = await editor((state) => void (state.big = 1n), 1).helper.run("Go");
    expect([run.status, String(run.error), run.results.map(outcomeOf)]).toEqual([
      "failed",
      expect.stringContaining("run.state"),
      ["ok"],
    ]);
  });

  it("comes before the calls: a reply that cannot be stored runs nothing", async () => {
    const inner = memoryStore();
    const store: Store = {
      ...inner,
      append: async (key, revision, entry) => !entry.includes('"reply"') && inner.append(key, revision, entry),
    };
    const { helper, paid } = setUp([paying(5)], store);
    const run = await helper.run("Go", { context });
    expect([run.status, run.messages.length, paid]).toEqual(["failed", 1, []]);
  });
});

describe("an agent as a tool", () => {
  const delegate = { name: "delegate", description };
  const delegating = { calls: [{ name: "delegate", arguments: { input: "Pay them." } }] };

  it("nests its events, and gets only the context that it declares", async () => {
    const seen: unknown[] = [];
    const { box } = setUp([]);
    const tools = toolbox([box], { middleware: [(call, next) => (seen.push(call.context), next(call))] });
    const inner = agent({ model: scriptedModel([paying(5), "Paid."]), tools });
    const { events, onEvent } = recorder();
    const outer = agent({ model: scriptedModel([delegating, "Done."]), tools: toolbox([inner.asTool(delegate)]) });
    const run = await outer.run("Go", { context: { ...context, other: "hunter2" }, onEvent });
    expect([textOf(run.results[0]!), seen]).toEqual(["Paid.", [context]]);
    const starts = events.filter(({ type }) => type.endsWith("_start")).slice(0, 6);
    expect(starts.map(({ parentId }) => parentId)).toEqual([undefined, ...starts.slice(0, 5).map(({ id }) => id)]);
  });

  it("also gets what inject declares, for its instructions or middleware", async () => {
    const model = scriptedModel(["Done."]);
    const tools = toolbox([], { actor });
    const inner = agent({ model, tools, instructions: ({ user }) => `Serve ${user}.` });
    await inner.asTool({ ...delegate, inject: { user: fromContext<string>() } }).invoke({ input: "Go" }, { context });
    expect(model.requests[0]?.system).toBe("Serve ann.");
  });

  it("is cancelled with its parent", async () => {
    const { events, onEvent } = recorder();
    const result = await toolbox([setUp([never]).helper.asTool(delegate)]).execute(
      callOf("delegate", { input: "Go" }),
      { context, onEvent, signal: AbortSignal.timeout(100) },
    );
    await sleep(5);
    expect(outcomeOf(result)).toBe("outcome_unknown");
    expect(events.find(({ type }) => type === "run_end")).toMatchObject({ result: { status: "aborted" } });
  });

  it("pauses the outer run for an inner approval, and repeats nothing", async () => {
    const { helper, paid, model } = setUp([paying(5), paying(60), "Paid."]);
    const tools = toolbox([helper.asTool(delegate)], { actor });
    const outer = agent({ model: scriptedModel([delegating, "Done."]), tools });
    const paused = await outer.run("Go", { context });
    expect(paused.approvals).toMatchObject([{ name: "pay", input: { amount: 60 } }]);
    await tools.decide(paused.approvals[0]!.id, { approved: true });
    expect((await outer.resume(paused.id, { context })).results.map(textOf)).toEqual(["Paid."]);
    expect([paid, model.requests.length]).toEqual([[5, 60], 3]);
  });

  it("pauses a lone call in the same way", async () => {
    const { helper, paid } = setUp([paying(5, 60), "Paid."]);
    const tools = toolbox([helper.asTool(delegate)], { actor });
    const id = approvalIdOf(await tools.execute(callOf("delegate", { input: "Go" }), { context }));
    await tools.decide(id, { approved: true });
    expect([textOf(await tools.resume(id, { context })), paid]).toEqual(["Paid.", [5, 60]]);
  });
});

describe("a resume that is stopped before it reads a write's record", () => {
  /** A run whose write finished, and whose process was lost before the step's results were stored. */
  async function lost() {
    const store = memoryStore({ lease: 30 });
    const { opened: died, open: die } = gate();
    const append: Store["append"] = (key, revision, entry) =>
      entry.includes('"results"') ? (die(), never()) : store.append(key, revision, entry);
    const first = setUp([paying(5)], { ...store, lease: Infinity, append });
    void first.helper.run("Go", { context, id: "r" });
    await died;
    await sleep(40);
    expect(first.paid).toEqual([5]);
    return store;
  }

  it("does not say that the write never started, if it is aborted", async () => {
    const run = await setUp([], await lost()).helper.resume("r", { context, signal: AbortSignal.abort() });
    expect([run.status, run.results.map(outcomeOf)]).toEqual(["aborted", ["outcome_unknown"]]);
  });

  it("nor if middleware fails", async () => {
    const { box, model } = setUp(["Done."], await lost());
    const tools = toolbox([box], { middleware: [() => Promise.reject(new Error("down"))] });
    expect((await agent({ model, tools }).resume("r", { context })).results.map(outcomeOf)).toEqual([
      "outcome_unknown",
    ]);
  });

  it("does say so of a write that was left paused", async () => {
    const { helper } = setUp([paying(60)]);
    const { id } = await helper.run("Go", { context });
    expect((await helper.resume(id, { context, signal: AbortSignal.abort() })).results.map(outcomeOf)).toEqual([
      "aborted",
    ]);
  });
});
