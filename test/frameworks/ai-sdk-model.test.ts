import { MockLanguageModelV3 } from "ai/test";
import { agent, type AgentOptions, type Delta, tool, toolbox, type ToolEvent, ToolError } from "toolhaft";
import { aiSdkModel, type AiSdkModelSettings } from "toolhaft/ai-sdk";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { type Canned, fakeHost, HOSTS } from "./fake-hosts.js";

const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const PDF = btoa("%PDF-1.7");
const find = { call: "orders_find", id: "tool_1", json: '{"id":17}' };
const thought = { thinking: "Look it up.", signature: "c2lnbmVk" };
const done: Canned = { blocks: [{ text: "It has shipped." }] };

describe.each(HOSTS)("aiSdkModel on %s", (host) => {
  function setUp(script: Canned[], options: Partial<AgentOptions> = {}, settings?: AiSdkModelSettings) {
    const found: number[] = [];
    const tools = toolbox([
      tool({
        name: "orders/find",
        description: "Find an order.",
        input: z.object({ id: z.number() }),
        execute: ({ id }) =>
          id === 0 ? Promise.reject(new ToolError("No such order.")) : (found.push(id), `Order ${id}`),
      }),
      tool({
        name: "photo",
        description: "A photo.",
        execute: () => PNG,
        toModel: (data) => [{ type: "image", mediaType: "image/png", data }],
      }),
    ]);
    const { model, bodies } = fakeHost(host, script);
    const sent = (at: number): string => JSON.stringify(bodies[at]);
    return {
      bodies,
      sent,
      found,
      desk: agent({ name: "desk", model: aiSdkModel(model, settings), tools, ...options }),
    };
  }

  describe.each([false, true])("streamed: %s", (isStreamed) => {
    const listening = isStreamed ? { onEvent() {} } : {};

    it("runs calls under legal names, flags an error, and counts tokens", async () => {
      const blocks = [{ text: "Looking." }, find, { ...find, id: "tool_2", json: '{"id":0}' }];
      const { desk, found, sent } = setUp([{ blocks }, done], { instructions: "Be brief." }, { maxOutputTokens: 77 });
      expect(await desk.run("Where is 17?", listening)).toMatchObject({
        status: "done",
        text: "It has shipped.",
        usage: { inputTokens: 28, outputTokens: 10, cachedInputTokens: 8 },
      });
      expect(found).toEqual([17]);
      expect(sent(0)).toMatch(/Be brief\./);
      expect(sent(0)).toMatch(/"max_?tokens":77/i);
      expect(sent(1)).not.toContain("orders/find");
      expect(sent(1)).toMatch(/Order 17.*Error: No such order/);
    });

    it("replays signed reasoning ahead of its call, also from the store in a later turn", async () => {
      const { desk, bodies } = setUp([{ blocks: [thought, find] }, done, done]);
      for (const text of ["Where is 17?", "Thanks"]) await desk.thread("t").send(text, listening);
      const expected =
        host === "anthropic"
          ? [
              { type: "thinking", ...thought },
              { type: "tool_use", id: "tool_1", input: { id: 17 } },
            ]
          : [
              { reasoningContent: { reasoningText: { text: thought.thinking, signature: thought.signature } } },
              { toolUse: { input: { id: 17 } } },
            ];
      for (const at of [1, 2]) expect(bodies[at]!.messages[1]!.content).toMatchObject(expected);
    });

    it("runs no call of a reply that was cut off", async () => {
      const { desk, found, sent } = setUp([
        { blocks: [find, { ...find, id: "tool_2", json: '{"id":1' }], stop: "max_tokens" },
        done,
      ]);
      const run = await desk.run("Where?", listening);
      expect(run.results).toMatchObject(Array(2).fill({ error: { code: "truncated_arguments" } }));
      expect([run.status, found]).toEqual(["done", []]);
      expect(sent(1)).toContain("cut off");
    });

    it("ends as truncated or refused when the provider says so", async () => {
      const refusal = host === "anthropic" ? "refusal" : "guardrail_intervened";
      const { desk, found } = setUp([
        { blocks: [{ text: "It" }], stop: "max_tokens" },
        { blocks: [find], stop: refusal },
      ]);
      expect((await desk.run("a", listening)).status).toBe("truncated");
      expect([(await desk.run("b", listening)).status, found]).toEqual(["refused", []]);
    });

    it("retries a rate limit, and fails on a bad request", async () => {
      const { desk, bodies } = setUp([429, done, 400]);
      expect((await desk.run("a", listening)).status).toBe("done");
      expect(await desk.run("b", listening)).toMatchObject({ status: "failed", error: { statusCode: 400 } });
      expect(bodies).toHaveLength(3);
    });
  });

  it("streams words and arguments, under the tool's own name, and never reasoning", async () => {
    const deltas: Delta[] = [];
    const onEvent = (event: ToolEvent) => event.type === "model_delta" && deltas.push(event.delta);
    await setUp([{ blocks: [thought, { text: "Wait" }, find] }, { blocks: [] }]).desk.run("Where?", { onEvent });
    const piece = { type: "arguments", index: 0, callId: "tool_1", name: "orders/find" };
    expect(deltas).toEqual([
      { type: "text", text: "Wa" },
      { type: "text", text: "it" },
      { ...piece, text: '{"id' },
      { ...piece, text: '":17}' },
    ]);
  });

  it("runs nothing of a stream that breaks off", async () => {
    const { desk, found } = setUp([{ blocks: [find], breaksOff: true }, done]);
    const run = await desk.run("Where?", { onEvent() {} });
    expect(found).toEqual([]);
    expect(run.status === "failed" || run.results[0]?.status === "error").toBe(true);
  });

  it("sends images and documents, and a notice for media that the provider would refuse", async () => {
    const { desk, sent } = setUp([{ blocks: [{ call: "photo", id: "tool_1", json: "{}" }] }, done]);
    const run = await desk.thread("t").send([
      { type: "text", text: "Compare" },
      { type: "image", mediaType: "image/png", data: PNG },
      { type: "file", mediaType: "application/pdf", data: PDF },
      { type: "audio", mediaType: "audio/wav", data: btoa("RIFF") },
    ]);
    expect(run.status).toBe("done");
    expect([sent(1).split(PNG).length - 1, sent(1).includes(PDF)]).toEqual([2, true]);
    expect(sent(1)).toContain("(audio/wav) cannot be shown");
  });

  it.each([
    [undefined, false],
    [
      {
        anthropic: { thinking: { type: "enabled", budgetTokens: 1024 } },
        bedrock: { reasoningConfig: { type: "enabled", budgetTokens: 1024 } },
      },
      true,
    ],
  ])(
    "leaves out reasoning whose prompt has changed, unless a thinking budget needs it",
    async (providerOptions, isKept) => {
      const prepareStep = ({ step }: { step: number }) => ({ instructions: `Step ${step}` });
      const { desk, sent } = setUp([{ blocks: [thought, find] }, done], { prepareStep }, { providerOptions });
      await desk.run("Where?");
      expect(sent(1).includes(thought.signature)).toBe(isKept);
    },
  );

  it("passes a tool choice on, and keeps earlier results in view when no tool may be called", async () => {
    const { desk, sent } = setUp([{ blocks: [find] }, done], {
      prepareStep: ({ step }) => ({ toolChoice: step === 1 ? { name: "orders/find" } : "none" }),
    });
    await desk.run("Where?");
    expect(sent(0)).toMatch(/"tool_?choice":\{[^}]*"name":"orders_find"/i);
    expect(sent(1)).toContain("Order 17");
  });
});

it("takes a model of the SDK's earlier interface", async () => {
  const usage = { inputTokens: { total: 1 }, outputTokens: { total: 2 } } as never;
  const model = new MockLanguageModelV3({
    doGenerate: {
      content: [{ type: "text", text: "Hi" }],
      finishReason: { unified: "stop", raw: "stop" },
      usage,
      warnings: [],
    },
  });
  expect(await agent({ model: aiSdkModel(model), tools: toolbox([]) }).run("Hi")).toMatchObject({
    status: "done",
    text: "Hi",
  });
});

it("names what is wrong with its arguments", () => {
  const { model } = fakeHost("anthropic", []);
  expect(() => aiSdkModel("anthropic/claude" as never)).toThrow("gateway(id)");
  expect(() => aiSdkModel(model, { maxTokens: 5 } as never)).toThrow('no option "maxTokens"');
  expect(() => agent({ model: model as never, tools: toolbox([]) })).toThrow("aiSdkModel(model)");
});

describe("on a compatible server", () => {
  const call = { type: "tool-call", toolCallId: "1", toolName: "pay", input: "{}" };
  const reply = (raw: string, ...content: object[]) => ({ content, finishReason: { unified: "other", raw } });
  async function codesAfter(first: () => object): Promise<unknown[]> {
    const replies = [first, () => reply("eos", { type: "text", text: "Done." })];
    const model = {
      specificationVersion: "v4",
      provider: "p",
      modelId: "m",
      doStream() {},
      doGenerate: async () => replies.shift()?.(),
    };
    const tools = toolbox([tool({ name: "pay", description: "Pay.", execute: () => "Paid." })]);
    const run = await agent({ model: aiSdkModel(model as never), tools }).run("Pay.");
    return [
      run.status,
      ...run.results.map((result) => (result.status === "error" ? result.error.code : result.status)),
    ];
  }

  it("runs a repeated call once, after the server's own word for a normal end", async () => {
    expect(await codesAfter(() => reply("eos", call, call))).toEqual(["done", "ok"]);
  });

  it("tells the model of a call that the server refused as botched", async () => {
    const refuse = (): never => {
      throw Object.assign(new Error("Failed."), { data: { error: { code: "tool_use_failed", message: "Failed." } } });
    };
    expect(await codesAfter(refuse)).toEqual(["done", "invalid_arguments"]);
  });
});

it("tells OpenAI in words of a pattern that it would refuse", async () => {
  const finishReason = { unified: "stop", raw: "stop" } as const;
  const usage = { inputTokens: {}, outputTokens: {} } as never;
  const model = new MockLanguageModelV3({
    provider: "openai.chat",
    doGenerate: { content: [], finishReason, usage, warnings: [] },
  });
  const { spec } = tool({
    name: "greet",
    description: "Greet.",
    input: z.object({ name: z.string().regex(/^\p{L}+$/u) }),
    execute() {},
  });
  await aiSdkModel(model).generate({ system: "", messages: [], tools: [spec] });
  expect(JSON.stringify(model.doGenerateCalls[0]?.tools)).toMatch(/^(?!.*"pattern").*\(pattern: /);
});
