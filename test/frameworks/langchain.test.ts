import { AIMessage, AIMessageChunk, ToolMessage } from "@langchain/core/messages";
import { DynamicTool, type ToolRuntime } from "@langchain/core/tools";
import { convertToOpenAITool } from "@langchain/core/utils/function_calling";
import { Command } from "@langchain/langgraph";
import { ToolNode } from "@langchain/langgraph/prebuilt";
import { createAgent, tool as langChainTool } from "langchain";
import { fromContext, runtime, textOf, tool, toolbox } from "toolhaft";
import { fromLangChain, toLangChain } from "toolhaft/langchain";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import * as z3 from "zod/v3";
import { LangChainModel, type ScriptedCall, type Seen } from "../support/framework-models.js";
import { toolNodeGraph } from "./stacks.js";

const GO = { messages: [{ role: "user", content: "Go." }] };

describe("toLangChain", () => {
  const echo = tool({
    name: "echo",
    description: "Repeat an id.",
    input: z.object({ id: z.string() }),
    inject: { user: fromContext<string>().optional(), progress: runtime.progress },
    execute({ id }, { user, progress }) {
      progress("halfway");
      return { id, user };
    },
    toModel: ({ id }) => id,
  });
  const box = toolbox([echo]);
  const calls = [{ id: "call_1", name: "echo", text: '{"id":9007199254740993}' }];

  test("the run's context, the model's own digits, the artifact and progress all carry over", async () => {
    const seen: Seen[] = [];
    const model = new LangChainModel({ calls, onResults: (results) => seen.push(...results) });
    const agent = createAgent({ model, tools: toLangChain(box), contextSchema: z.object({ user: z.string() }) });
    const chunks = [];
    for await (const chunk of await agent.stream(GO, { context: { user: "alice" }, streamMode: "custom" }))
      chunks.push(chunk);
    expect(chunks).toEqual(["halfway"]);
    const artifact = { id: "9007199254740993", user: "alice" };
    expect(seen).toMatchObject([{ text: artifact.id, raw: { status: "success", tool_call_id: "call_1", artifact } }]);
  });

  test("a model is shown the tool's own schema, and LangChain's callbacks hear a bare call", async () => {
    const [converted] = toLangChain(box);
    expect(converted && convertToOpenAITool(converted).function.parameters).toEqual(echo.spec.inputSchema);
    const heard: unknown[] = [];
    const callbacks = [{ awaitHandlers: true, handleToolEnd: (output: unknown) => heard.push(output) }];
    expect(await converted?.invoke({ id: 5 }, { callbacks })).toBe("5");
    expect(heard).toEqual(["5"]);
    await expect(converted?.invoke({})).rejects.toMatchObject({ code: "invalid_arguments" });
  });

  async function answerTo(message: AIMessage | AIMessageChunk): Promise<ToolMessage | undefined> {
    const answers = (await new ToolNode(toLangChain(box)).invoke([message])) as ToolMessage[];
    return answers[0];
  }

  test.each([
    { stop_reason: "max_tokens" },
    { finishReason: "MAX_TOKENS" },
    { status: "incomplete" },
    { done_reason: "length" },
    { finish_reason: "lengthlength" },
    { finish_reason: "model_length" },
    { stop_reason: "refusal" },
    { stopReason: "guardrail_intervened" },
  ])("a reply that ends with %o is cut off", async (response_metadata) => {
    const tool_calls = [{ id: "call_1", name: "echo", args: { id: "1" } }];
    const answer = await answerTo(new AIMessage({ content: "", tool_calls, response_metadata }));
    expect(answer).toMatchObject({ status: "error", content: expect.stringContaining("cut off") });
  });

  test("streamed text that LangChain closed is still cut off", async () => {
    const tool_call_chunks = [{ id: "call_1", name: "echo", args: '{"id":"12', index: 0 }];
    expect(await answerTo(new AIMessageChunk({ content: "", tool_call_chunks }))).toMatchObject({ status: "error" });
  });

  test("arguments that a reviewer edited win over the model's text", async () => {
    const original = { id: "call_1", type: "function" as const, function: { name: "echo", arguments: '{"id":"1"}' } };
    const tool_calls = [{ id: "call_1", name: "echo", args: { id: "2" } }];
    const answer = await answerTo(
      new AIMessage({ content: "", tool_calls, additional_kwargs: { tool_calls: [original] } }),
    );
    expect(answer?.content).toBe("2");
  });
});

describe("approval in a graph", () => {
  const thread = { configurable: { thread_id: "thread" } };
  const wiping = (disk: string, id = disk): ScriptedCall => ({ id, name: "wipe", text: JSON.stringify({ disk }) });

  function workshop(calls: ScriptedCall[]) {
    const wiped: string[] = [];
    const wipe = tool({
      name: "wipe",
      description: "Wipe a disk.",
      input: z.object({ disk: z.string() }),
      inject: { user: fromContext<string>() },
      // The first call is the last to know that it must ask.
      approval: ({ disk }) => new Promise((resolve) => setTimeout(resolve, disk === "a" ? 10 : 0, disk !== "scratch")),
      execute: ({ disk }) => wiped.push(disk),
    });
    const clear = tool({
      name: "clear",
      description: "Wipe every disk.",
      effect: "idempotent",
      inject: { tools: runtime.tools.required() },
      execute: async (_input, { tools }) => [
        await tools.call(wipe, { disk: "a" }),
        await tools.call(wipe, { disk: "b" }),
      ],
    });
    const box = toolbox([wipe, clear], { actor: ({ user }) => user });
    const tools = toLangChain(box, { context: ({ context }: { context: { user: string } }) => context });
    const graph = toolNodeGraph(tools, { calls });
    async function send(resume?: unknown, user = "alice"): Promise<unknown[]> {
      await graph.invoke(resume === undefined ? GO : new Command({ resume }), { ...thread, context: { user } });
      const { tasks } = await graph.getState(thread);
      return tasks.flatMap(({ interrupts }) => interrupts.map(({ value }) => (value as { args: unknown }).args));
    }
    return { wiped, box, tools, send };
  }

  test("calls that share a task each get their own answer, and one that needs none runs once", async () => {
    const { wiped, send } = workshop([wiping("a"), wiping("scratch"), wiping("b"), wiping("c")]);
    expect(await send()).toEqual([{ disk: "a" }]);
    expect(await send({ type: "approve" })).toEqual([{ disk: "b" }]);
    expect(await send({ type: "reject" })).toEqual([{ disk: "c" }]);
    expect(await send(true)).toEqual([]);
    expect(wiped).toEqual(["scratch", "a", "c"]);
  });

  test("two calls with the same arguments both run", async () => {
    const { wiped, send } = workshop([wiping("scratch", "one"), wiping("scratch", "two")]);
    await send();
    expect(wiped).toEqual(["scratch", "scratch"]);
  });

  test("siblings interrupt one after another, and each runs once", async () => {
    const { wiped, send } = workshop([{ id: "call_1", name: "clear", text: "{}" }]);
    expect(await send()).toEqual([{ disk: "a" }]);
    expect(await send({ decisions: [{ type: "approve" }] })).toEqual([{ disk: "b" }]);
    expect(await send({ approved: true })).toEqual([]);
    expect(wiped).toEqual(["a", "b"]);
  });

  test.each(["yes", { approved: "false" }, { type: "edit" }])(
    "the answer %o is no decision, so it asks again",
    async (answer) => {
      const { wiped, box, send } = workshop([wiping("a")]);
      await send();
      const [{ id } = { id: "" }] = await box.approvals();
      expect([await send(answer), wiped]).toEqual([[{ disk: "a" }], []]);
      await send({ approved: true, by: "supervisor-4" });
      expect([wiped, await box.approval(id)]).toMatchObject([["a"], { decision: { by: "supervisor-4" } }]);
    },
  );

  test("a resume as another actor neither decides nor runs", async () => {
    const { wiped, box, send } = workshop([wiping("a")]);
    await send();
    await send(true, "bob");
    expect([wiped, (await box.approvals()).length]).toEqual([[], 1]);
  });

  test("with no checkpointer nobody can be asked", async () => {
    const { wiped, tools } = workshop([]);
    const agent = createAgent({ model: new LangChainModel({ calls: [wiping("a")] }), tools });
    const { messages } = await agent.invoke(GO, { context: { user: "alice" } });
    expect([wiped, messages[2]]).toMatchObject([
      [],
      { status: "error", content: expect.stringContaining("needs approval") },
    ]);
  });
});

describe("fromLangChain", () => {
  const call = (name: string, text: string) => ({ id: "call_1", name, arguments: text });
  const plain = { type: "object" as const, properties: { count: { type: "number" as const } }, required: ["count"] };
  const double = (input: unknown): number => (input as { count: number }).count * 2;

  test.each([
    ["Zod 4", langChainTool(double, { name: "double", schema: z.object({ count: z.number() }) })],
    ["Zod 3", langChainTool(double, { name: "double", schema: z3.object({ count: z3.number() }) })],
    ["JSON Schema", langChainTool(double, { name: "double", schema: plain })],
  ])("a tool with a schema in %s is shown, repaired and checked", async (_kind, foreign) => {
    const imported = toolbox(fromLangChain([foreign]));
    expect(imported.specs()).toMatchObject([{ name: "double", inputSchema: plain }]);
    expect(textOf(await imported.execute(call("double", '{"count":"4"}')))).toBe("8");
    expect(await imported.execute(call("double", "{}"))).toMatchObject({ error: { code: "invalid_arguments" } });
  });

  test("a transform is applied once, and a tool of one string takes { input }", async () => {
    const schema = z.object({ word: z.string().transform((word) => `${word}!`) });
    const shout = langChainTool(({ word }) => word, { name: "shout", schema });
    const upper = new DynamicTool({ name: "upper", description: "", func: async (text) => text.toUpperCase() });
    const results = await toolbox(fromLangChain([shout, upper])).executeAll([
      call("shout", '{"word":"hey"}'),
      call("upper", '{"input":"hey"}'),
    ]);
    expect(results.map(textOf)).toEqual(["hey!", "HEY"]);
  });

  test("context, call id, content and artifact carry over", async () => {
    const image = { type: "image_url", image_url: { url: "data:image/png;base64,AAAA" } };
    const find = langChainTool(
      (_input, { context, toolCallId }: ToolRuntime<unknown, { user: string }>) => [
        [image],
        { ...context, toolCallId },
      ],
      { name: "find", schema: z.object({}), responseFormat: "content_and_artifact" },
    );
    const imported = toolbox(fromLangChain([find], { inject: { user: fromContext<string>() } }));
    const result = await imported.execute(call("find", "{}"), { context: { user: "alice", unasked: 1 } });
    expect(result.content).toEqual([{ type: "image", mediaType: "image/png", data: "AAAA" }]);
    expect(result.status === "ok" && result.artifact).toEqual({ user: "alice", toolCallId: "call_1" });
  });

  test("an error status is a ToolError, and a Command is the host's mistake", async () => {
    const failed = new ToolMessage({ status: "error", content: "No such order.", tool_call_id: "call_1" });
    const fail = langChainTool(() => failed, { name: "fail", schema: z.object({}) });
    const jump = langChainTool(() => new Command({ goto: "elsewhere" }), { name: "jump", schema: z.object({}) });
    const imported = toolbox(fromLangChain([fail, jump]));
    expect(await imported.execute(call("fail", "{}"))).toMatchObject({
      error: { code: "tool_error", message: "No such order." },
    });
    await expect(imported.execute(call("jump", "{}"))).rejects.toThrow(/"jump" ran and returned a Command/);
  });
});
