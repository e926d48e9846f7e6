import { AIMessage, type ToolMessage } from "@langchain/core/messages";
import { Command, END, MemorySaver, MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import fc from "fast-check";
import { createAgent } from "langchain";
import { clientTool, steps, tool, toolbox } from "toolhaft";
import { toLangChain } from "toolhaft/langchain";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { LangChainModel, type ScriptedCall, type Seen } from "../support/framework-models.js";
import { LONG } from "../support/long.js";
import { toolNodeGraph } from "./stacks.js";

const GO = { messages: [{ role: "user", content: "Go." }] };
const YES = { type: "approve" };
const thread = { configurable: { thread_id: "thread" } };

type Graph = ReturnType<typeof toolNodeGraph>;
type Build = (tools: ReturnType<typeof toLangChain>, script: Parameters<typeof toolNodeGraph>[1]) => Graph;
type Waiting = { id: string; value: { args: { amount?: number }; [field: string]: unknown } };

const underAgent: Build = (tools, script) =>
  createAgent({ model: new LangChainModel(script), tools, checkpointer: new MemorySaver() }).graph as unknown as Graph;

const inSubgraph: Build = (tools, script) =>
  new StateGraph(MessagesAnnotation)
    .addNode("agent", createAgent({ model: new LangChainModel(script), tools }).graph as unknown as Graph)
    .addEdge(START, "agent")
    .compile({ checkpointer: new MemorySaver() }) as unknown as Graph;

function shop(build: Build, ...made: [name: string, input?: object][]) {
  const done: unknown[] = [];
  const seen: Seen[] = [];
  const input = z.object({ amount: z.number() });
  const paying = {
    description: "Pay.",
    input,
    execute: ({ amount }: { amount: number }) => (done.push(amount), "Paid."),
  };
  const pay = tool({ ...paying, name: "pay", approval: ({ amount }) => amount > 1 });
  const refund = tool({ ...paying, name: "refund", approval: { from: "reviewer" } });
  const ship = tool({
    name: "ship",
    description: "Ship.",
    inject: { steps },
    async execute(_input, { steps }) {
      await steps.run("buy label", () => done.push("label"));
      const schema = z.enum(["mon", "tue", "sun"]).refine((day) => day !== "sun");
      const day = await steps.ask("day", { message: "Which day?", schema });
      await steps.run("book", () => done.push(day));
      return "Booked.";
    },
  });
  const track = tool({
    name: "track",
    description: "Wait for a parcel, then ask.",
    inject: { steps },
    execute: (_input, { steps }) => steps.wait("arrival").then(() => steps.ask("review", { message: "Happy?" })),
  });
  const locate = clientTool({ name: "locate", description: "Find the user.", output: z.object({ city: z.string() }) });
  const box = toolbox([pay, refund, ship, track, locate]);
  const calls = made.map(([name, given = {}], index): ScriptedCall => ({
    id: `call_${index}`,
    name,
    text: JSON.stringify(given),
  }));
  const graph = build(toLangChain(box), { calls, onResults: (results) => seen.push(...results) });
  async function invoke(given: Parameters<Graph["invoke"]>[0]): Promise<Waiting[]> {
    return ((await graph.invoke(given, thread)) as { __interrupt__?: Waiting[] }).__interrupt__ ?? [];
  }
  const resume = (answer: unknown): Promise<Waiting[]> => invoke(new Command({ resume: answer }));
  return { box, done, invoke, resume, texts: () => seen.map(({ text }) => text) };
}

const payments = (...amounts: number[]) => amounts.map((amount): [string, object] => ["pay", { amount }]);
const idOf = (waiting: Waiting[], amount: number): string =>
  waiting.find(({ value }) => value.args.amount === amount)?.id as string;

describe.each(Object.entries({ createAgent: underAgent, "an agent in a subgraph": inSubgraph }))(
  "under %s",
  (_name, build) => {
    test("an answer with no id approves neither of two calls, now or later", async () => {
      const { done, invoke, resume } = shop(build, ...payments(5, 5000));
      await invoke(GO);
      const waiting = await resume(YES);
      expect([done, waiting.length]).toEqual([[], 2]);
      await resume({ [idOf(waiting, 5)]: YES });
      expect([await invoke(null), done]).toMatchObject([[{ value: { args: { amount: 5000 } } }], [5]]);
    });

    test("an answer with no id approves the only call that still waits", async () => {
      const { done, invoke, resume } = shop(build, ...payments(1, 5, 5000));
      await resume({ [idOf(await invoke(GO), 5000)]: { type: "reject" } });
      expect([await resume(YES), done]).toEqual([[], [1, 5]]);
    });
  },
);

describe("under ToolNode, which asks for one call at a time", () => {
  test("an answer with no id is not used again by a later resume", async () => {
    const { done, invoke, resume } = shop(toolNodeGraph, ...payments(5, 50, 5000));
    await invoke(GO);
    await resume(YES);
    const waiting = await invoke(null);
    expect(done).toEqual([5]);
    await resume({ [idOf(waiting, 50)]: YES });
    expect(done).toEqual([5, 50]);
  });

  test("an answer that is sent twice under one id does not approve the next call", async () => {
    const { done, invoke, resume } = shop(toolNodeGraph, ...payments(5, 5000));
    const answer = { [idOf(await invoke(GO), 5)]: YES };
    await resume(answer);
    const waiting = await resume(answer);
    expect(done).toEqual([5]);
    await resume({ [idOf(waiting, 5000)]: YES });
    expect(done).toEqual([5, 5000]);
  });

  test("a refused edit and a refused answer keep their places, so the next call gets its own answer", async () => {
    const { done, invoke, resume } = shop(toolNodeGraph, ["pay", { amount: 5 }], ["ship"], ["pay", { amount: 5000 }]);
    await invoke(GO);
    for (const answer of [{ type: "edit", args: { amount: "lots" } }, YES, "sun", "mon"]) await resume(answer);
    expect(await invoke(null)).toMatchObject([{ value: { args: { amount: 5000 } } }]);
    await resume({ type: "reject" });
    expect(done).toEqual(["label", 5, "mon"]);
  });

  test("a call that was told to wait takes no later answer, and makes no second pause", async () => {
    const refund: [string, object] = ["refund", { amount: 7 }];
    const { box, done, invoke, resume, texts } = shop(toolNodeGraph, ["track"], refund, refund, ...payments(5));
    await invoke(GO);
    const [event] = await box.pauses({ kind: "event" });
    await box.answer(event?.id as string, "Arrived.");
    for (const { id, from } of await box.pauses()) if (from) await box.decide(id, { approved: true });
    await box.resumeReady();
    expect(await resume(YES)).toEqual([]);
    expect([done, await box.pauses()]).toMatchObject([[7, 5], [{ kind: "question" }]]);
    expect(texts()).toEqual([expect.stringContaining("waits for an answer"), "Paid.", "Paid.", "Paid."]);
  });
});

describe.each(Object.entries({ createAgent: underAgent, ToolNode: toolNodeGraph }))("under %s", (_name, build) => {
  test("a question is an interrupt that is asked until the answer fits, and no step repeats", async () => {
    const { done, invoke, resume, texts } = shop(build, ["ship"]);
    const question = { type: "tool_question", name: "ship", message: "Which day?", schema: { type: "string" } };
    expect(await invoke(GO)).toMatchObject([{ value: question }]);
    expect(await resume("never")).toMatchObject([{ value: { ...question, problem: expect.stringContaining("fit") } }]);
    expect(await resume("sun")).toMatchObject([{ value: question }]);
    expect([await resume("tue"), done, texts()]).toEqual([[], ["label", "tue"], ["Booked."]]);
  });

  test("whatever is sent, a call runs only if it was shown and then approved", async () => {
    const moves = fc.constantFrom("approve", "reject", "no id", "bad edit", "again", "no answer");
    const plays = fc.array(fc.tuple(moves, fc.nat()), { maxLength: 7 });
    const property = fc.asyncProperty(plays, async (played) => {
      const { done, invoke, resume } = shop(build, ...payments(5, 50, 500));
      const approved: unknown[] = [];
      let waiting = await invoke(GO);
      let byId: object | undefined;
      for (const [move, pick] of played) {
        const chosen = waiting[pick % waiting.length];
        if (!chosen) break;
        if (move === "approve" || (move === "no id" && waiting.length === 1)) approved.push(chosen.value.args.amount);
        if (move === "approve" || move === "reject") byId = { [chosen.id]: { type: move } };
        if (move === "bad edit") byId = { [chosen.id]: { type: "edit", args: { amount: "lots" } } };
        const answer = move === "no id" ? YES : move === "no answer" ? undefined : byId;
        waiting = await (answer ? resume(answer) : invoke(null));
        expect(done).toEqual(approved);
      }
    });
    await fc.assert(property, { seed: 21, numRuns: LONG ? 500 : 25 });
  });

  test("a client tool is an interrupt, whose answer is its value", async () => {
    const { invoke, resume, texts } = shop(build, ["locate"]);
    expect(await invoke(GO)).toMatchObject([{ value: { type: "tool_client", name: "locate", args: {} } }]);
    await resume({ city: "Lyon" });
    expect(texts()).toEqual(['{"city":"Lyon"}']);
  });

  test.each([
    { type: "edit", args: { amount: 3 } },
    { decisions: [{ type: "edit", editedAction: { name: "pay", args: { amount: "3" } } }] },
    { approved: true, input: { amount: 3 } },
  ])("the edit %j runs, and the model is told", async (edit) => {
    const { done, invoke, resume, texts } = shop(build, ...payments(5000));
    await invoke(GO);
    await resume(edit);
    expect([done, texts()]).toEqual([[3], [expect.stringContaining('ran with {"amount":3}')]]);
  });

  test.each([
    { type: "edit", args: { amount: "lots" } },
    { type: "edit", editedAction: { name: "refund", args: { amount: 3 } } },
    { type: "approve", args: { amount: 3 } },
  ])("the edit %j runs nothing, and it asks again", async (edit) => {
    const { done, invoke, resume } = shop(build, ...payments(5000));
    await invoke(GO);
    expect([(await resume(edit)).length, done]).toEqual([1, []]);
  });
});

describe("a node that calls a tool itself", () => {
  const made = { id: "call_1", name: "wipe", args: { disk: "a" }, type: "tool_call" as const };

  test.each([
    ["the call", "length", made, []],
    ["its arguments", "length", made.args, []],
    ["the call", "tool_calls", made, ["a"]],
  ])("with %s of a reply that ended with %s", async (_given, finish_reason, given, expected) => {
    const wiped: string[] = [];
    const input = z.object({ disk: z.string() });
    const [wipe] = toLangChain(
      toolbox([tool({ name: "wipe", description: "Wipe.", input, execute: ({ disk }) => wiped.push(disk) })]),
    );
    const reply = new AIMessage({ content: "", tool_calls: [made], response_metadata: { finish_reason } });
    let told = "";
    await new StateGraph(MessagesAnnotation)
      .addNode("tools", async () => {
        told = (await wipe?.invoke(given).then((message: ToolMessage) => message.text, String)) as string;
        return {};
      })
      .addEdge(START, "tools")
      .addEdge("tools", END)
      .compile()
      .invoke({ messages: [reply] });
    expect([wiped, told.includes("cut off")]).toEqual([expected, expected.length === 0]);
  });

  test("works in a graph that has no messages", async () => {
    const [ping] = toLangChain(toolbox([tool({ name: "ping", description: "Ping.", execute: () => "Pong." })]));
    const graph = new StateGraph(z.object({ said: z.string() }))
      .addNode("tools", async () => ({ said: (await ping?.invoke({})) as string }))
      .addEdge(START, "tools");
    expect(await graph.compile().invoke({ said: "" })).toEqual({ said: "Pong." });
  });
});
