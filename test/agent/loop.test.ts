import {
  agent,
  fromContext,
  type Message,
  type Model,
  type RunResult,
  runtime,
  tool,
  toolbox,
  ToolError,
  type UnknownOutcome,
} from "toolhaft";
import { scriptedModel, type ScriptStep } from "toolhaft/testing";
import { describe, expect, it, vi } from "vitest";
import { z } from "zod";
import { never, outcomeOf, recorder } from "../support/calls.js";

const description = "A tool under test.";
const calling = (...names: string[]) => ({ calls: names.map((name) => ({ name })) });

function setUp(script: readonly ScriptStep[], options = {}) {
  const ran = vi.fn(() => "pong");
  const tools = toolbox([
    tool({ name: "ping", description, execute: ran }),
    tool({ name: "hang", description, execute: never }),
    tool({
      name: "fail",
      description,
      input: z.object({ n: z.number().optional() }),
      execute: () => Promise.reject(new ToolError("No.")),
    }),
    tool({ name: "answer", description, returnDirect: true, execute: () => "direct" }),
    tool({
      name: "raise",
      description,
      handleToolError: false,
      execute: () => Promise.reject(new ToolError("For the host.")),
    }),
  ]);
  const model = scriptedModel(script);
  return { ran, model, helper: agent({ model, tools, ...options }) };
}

function expectEveryCallAnswered({ messages }: RunResult): void {
  const asked = messages.flatMap((message) => (message.role === "assistant" ? message.calls.map(({ id }) => id) : []));
  expect(
    messages.flatMap((message) => (message.role === "tool" ? message.results.map(({ callId }) => callId) : [])),
  ).toEqual(asked);
}

describe("a run", () => {
  it("thinks and acts until the model is done, and adds up usage", async () => {
    const usage = { inputTokens: 10, outputTokens: 1 };
    const { helper, model } = setUp(
      [
        { ...calling("ping", "ping"), usage },
        { text: "Bye.", usage: { ...usage, reasoningTokens: 4 } },
      ],
      { instructions: "Be brief." },
    );
    const run = await helper.run("Hello");
    expect(run).toMatchObject({
      status: "done",
      text: "Bye.",
      usage: { inputTokens: 20, outputTokens: 2, reasoningTokens: 4 },
      approvals: [],
    });
    expect(run.messages.map(({ role }) => role)).toEqual(["user", "assistant", "tool", "assistant"]);
    expect(model.requests[1]).toMatchObject({ system: "Be brief.", messages: run.messages.slice(0, 3) });
  });

  it.each<[string, ScriptStep[], string, string[]]>([
    ["max_steps", [calling("ping"), calling("ping"), calling("ping")], "", ["ok", "ok"]],
    [
      "truncated",
      [
        { ...calling("ping"), finish: "truncated" },
        { text: "Half", finish: "truncated" },
      ],
      "Half",
      ["truncated_arguments"],
    ],
    ["refused", [{ ...calling("ping"), finish: "refused" }], "", ["aborted"]],
    ["done", [calling("fail", "answer", "ping")], "direct", ["tool_error", "ok", "ok"]],
    ["done", [calling("ping"), ""], "", ["ok"]],
  ])("ends %s with every call answered (%#)", async (status, script, text, outcomes) => {
    const { helper, ran } = setUp(script, { maxSteps: 2 });
    const run = await helper.run("Go");
    expect([run.status, run.text, run.results.map(outcomeOf)]).toEqual([status, text, outcomes]);
    expect(ran).toHaveBeenCalledTimes(
      run.results.filter((result) => result.name === "ping" && result.status === "ok").length,
    );
    expect(run.messages).not.toContainEqual({ role: "assistant", text: "", calls: [] });
    expectEveryCallAnswered(run);
  });

  it("gives calls with missing or repeated ids their own, and runs each", async () => {
    const calls = ["", "same", "same", undefined].map((id) => ({ id, name: "ping" }));
    const { helper, ran } = setUp([{ calls }, { calls: calls.slice(1, 2) }, "Done."]);
    const run = await helper.run("Go");
    expect(new Set(run.results.slice(0, 4).map(({ callId }) => callId)).size).toBe(4);
    expect(ran).toHaveBeenCalledTimes(5);
    expectEveryCallAnswered(run);
  });

  it.each<[string, ScriptStep, string[]]>([
    ["a tool", calling("ping", "hang"), ["ok", "outcome_unknown"]],
    ["the model", never, []],
  ])("is aborted while %s ignores the signal, and can be resumed", async (_who, step, outcomes) => {
    const { helper } = setUp([step, "Back."]);
    const run = await helper.run("Go", { signal: AbortSignal.timeout(100) });
    expect([run.status, run.results.map(outcomeOf)]).toEqual(["aborted", outcomes]);
    expectEveryCallAnswered(run);
    expect(await helper.resume(run.id)).toMatchObject({ status: "done", text: "Back." });
  });

  it("fails on a model's error, keeps its text out of events, and resumes with nothing repeated", async () => {
    const error = new Error("key hunter2 refused");
    const { helper, ran } = setUp([calling("ping"), error, "Done."]);
    const { events, onEvent } = recorder();
    const run = await helper.run("Go", { onEvent });
    expect([run.status, run.error]).toEqual(["failed", error]);
    expect(JSON.stringify(events)).not.toContain("hunter2");
    expect([(await helper.resume(run.id)).text, (await helper.resume(run.id)).text, ran.mock.calls.length]).toEqual([
      "Done.",
      "Done.",
      1,
    ]);
  });

  it("stops a model that repeats one failing call, but not one that tries others", async () => {
    const stuck = await setUp(Array<ScriptStep>(9).fill(calling("fail", "ping"))).helper.run("Go");
    expect([stuck.status, String(stuck.error)]).toEqual([
      "failed",
      expect.stringContaining(`repeated a failing call to "fail"`),
    ]);
    const tries = Array.from({ length: 9 }, (_, n) => ({ calls: [{ name: "fail", arguments: { n } }] }));
    expect((await setUp([...tries, "Done."]).helper.run("Go")).status).toBe("done");
  });

  it("throws what is the host's, after its events have ended", async () => {
    const { events, onEvent } = recorder();
    await expect(setUp([calling("raise")]).helper.run("Go", { onEvent })).rejects.toThrow("For the host.");
    expect(events.slice(-2).map(({ type }) => type)).toEqual(["step_end", "run_end"]);
  });

  it("continues from an earlier run's messages, and refuses a broken history", async () => {
    const { helper, model } = setUp([calling("ping"), "First.", "Second."]);
    const { messages } = await helper.run("One");
    const next: Message = { role: "user", content: [{ type: "text", text: "Two" }] };
    expect(await helper.run([...messages, next])).toMatchObject({ text: "Second.", results: [] });
    expect([messages.length, model.requests[2]?.messages.length]).toEqual([4, 5]);
    await expect(helper.run(messages.slice(0, 2))).rejects.toThrow(/no final result/);
    await expect(helper.run([{ role: "system" } as never])).rejects.toThrow(/instructions/);
  });
});

describe("stream", () => {
  it("yields one tree of events", async () => {
    const events = [];
    for await (const event of setUp([calling("ping"), "Done."]).helper.stream("Go", { tags: ["t"] }))
      events.push(event);
    expect(events.map(({ type }) => type).join(" ")).toBe(
      "run_start step_start model_delta call_start call_end step_end step_start model_delta step_end run_end",
    );
    expect(events[1]?.parentId).toBe(events[0]?.id);
    expect(events[3]).toMatchObject({ parentId: events[1]?.id, tags: ["t"] });
    expect(events.at(-1)).toMatchObject({ result: { text: "Done." } });
  });

  it("cancels the run when it is left early", async () => {
    const { events, onEvent } = recorder();
    const { helper, model } = setUp([calling("hang"), "Never asked for."]);
    for await (const event of helper.stream("Go", { onEvent })) if (event.type === "call_start") break;
    expect(events.at(-1)).toMatchObject({ result: { status: "aborted" } });
    expect(model.requests).toHaveLength(1);
  });
});

describe("concurrent runs of one agent", () => {
  it("share nothing", async () => {
    const note = tool({
      name: "note",
      description,
      inject: { user: fromContext<string>(), run: runtime.run.withState<{ names: string[] }>().required() },
      execute: (_, { user, run }) => run.state.names.push(user),
    });
    const model: Model = {
      generate: async ({ messages }) => ({
        text: "",
        finish: "stop",
        calls: messages.length > 1 ? [] : [{ id: "1", name: "note", arguments: "{}" }],
      }),
    };
    const helper = agent({ model, tools: toolbox([note]) });
    const state = { names: [] };
    const runs = await Promise.all(["ann", "bob"].map((user) => helper.run("Go", { state, context: { user } })));
    expect([state, ...runs.map((run) => run.state)]).toEqual([{ names: [] }, { names: ["ann"] }, { names: ["bob"] }]);
  });
});

it("lists a run's write of unknown outcome for the host to settle", async () => {
  const lose = tool({
    name: "lose",
    description,
    inject: { key: runtime.idempotencyKey },
    execute: (_, { key }) => Promise.reject(new Error(key)),
  });
  const tools = toolbox([lose]);
  const { results } = await agent({ model: scriptedModel([calling("lose"), "Done."]), tools }).run("Go");
  const [{ id }] = (await tools.unknownOutcomes()) as [UnknownOutcome];
  expect(results[0]?.status === "error" && results[0].error.cause).toEqual(new Error(id));
});
