// What compatible servers are reported to send and to refuse, played through the official clients.
import OpenAI from "openai";
import {
  agent,
  type Delta,
  type Message,
  type Model,
  type RunResult,
  SetupError,
  textOf,
  tool,
  toolbox,
} from "toolhaft";
import { openaiChatModel } from "toolhaft/openai";
import { beforeEach, describe, expect, test } from "vitest";
import { z } from "zod";
import type { ScriptedReply } from "../../support/provider-server.js";
import { modelOf, sent, server } from "./models.js";

let ran: unknown[];
beforeEach(() => void (ran = []));

const input = z.object({ item: z.string().optional() });
const stock = tool({ name: "shop.stock", description: "Counts.", input, execute: (given) => ran.push(given) });
const run = (model: Model, given: string | Message[] = "How many?"): Promise<RunResult> =>
  agent({ model, tools: toolbox([stock]) }).run(given);
const listened = (model: Model, deltas: Delta[] = []): Model => ({
  generate: (request) => model.generate({ ...request, onDelta: (delta) => deltas.push(delta) }),
});

const MUG = '{"item":"mug"}';
const call = { id: "call_0123456789", type: "function", function: { name: "shop_stock", arguments: MUG } };
const whole = (message: object, finish_reason = "tool_calls"): ScriptedReply => ({
  whole: { choices: [{ message, finish_reason }] },
});
const chunks = (...deltas: object[]): ScriptedReply => ({
  events: [...deltas, { tool_calls: [{ index: 0, ...call }] }].map((delta) => ({ choices: [{ index: 0, delta }] })),
});
const SEVEN = { text: "Seven." };
const replayed = (): unknown => server.requests[1]?.messages?.[1];

describe("which calls run", () => {
  test.each([false, true])("the first choice that has calls (streamed: %s)", async (stream) => {
    const other = { ...call, id: "other", function: { ...call.function, arguments: "{}" } };
    const messages = [{ content: "Let me look." }, { tool_calls: [call] }, { tool_calls: [other] }];
    const choices = messages.map((message, index) => ({ index, message, delta: message, finish_reason: "tool_calls" }));
    server.script({ whole: { choices }, events: choices.toReversed().map((choice) => ({ choices: [choice] })) }, SEVEN);
    expect((await run(modelOf("chat", { stream }))).messages[1]).toMatchObject({ text: "Let me look." });
    expect(ran).toEqual([{ item: "mug" }]);
  });

  test("none from a connection that breaks after a whole call", async () => {
    const event = new TextEncoder().encode(`data: ${JSON.stringify(chunks().events?.[0])}\n\n`);
    const body = new ReadableStream({
      start: (stream) => stream.enqueue(event),
      pull: (stream) => stream.error(new Error("terminated")),
    });
    const client = new OpenAI({
      apiKey: "none",
      baseURL: server.url,
      maxRetries: 0,
      fetch: async () => new Response(body),
    });
    expect((await run(openaiChatModel(client, { model: "m", stream: true }))).status).toBe("failed");
    expect(ran).toEqual([]);
  });

  test.each([false, true])("none if a gateway's own reason hides a token limit (streamed: %s)", async (stream) => {
    const message = { tool_calls: [call] };
    const choices = [
      { message, delta: message, finish_reason: "tool_calls", native_finish_reason: "max_output_tokens" },
    ];
    server.script({ whole: { choices }, events: [{ choices }, { choices: [{ finish_reason: "stop" }] }] }, SEVEN);
    expect((await run(modelOf("chat", { stream }))).results).toMatchObject([
      { error: { code: "truncated_arguments" } },
    ]);
  });

  test.each(["", MUG])("one, when a stream's deltas hold %j and its last chunk the whole message", async (text) => {
    const delta = { tool_calls: [{ index: 0, ...call, function: { ...call.function, arguments: text } }] };
    const last = { message: { tool_calls: [call] }, finish_reason: "tool_calls" };
    server.script({ events: [{ choices: [{ delta }] }, { choices: [last] }] }, SEVEN);
    await run(modelOf("chat", { stream: true }));
    expect(ran).toEqual([{ item: "mug" }]);
  });

  const item = { type: "function_call", id: "fc_1", call_id: "c1", name: "shop_stock", arguments: MUG };
  const use = { type: "tool_use", id: "c1", name: "shop_stock", input: { item: "mug" } };
  const part = {
    functionCall: { id: "c1", name: "shop.stock", args: { item: "mug" } },
    thoughtSignature: "skip_thought_signature_validator",
  };

  test.each([
    ["chat", { choices: [{ message: { tool_calls: [call, call] }, finish_reason: "" }] }],
    ["responses", { output: [item, { ...item, id: "fc_2" }] }],
    ["anthropic", { content: [use, use], stop_reason: "tool_use" }],
    ["anthropic", { content: [use, use], stop_reason: "tool_calls" }],
    ["anthropic", { content: [use, use], stop_reason: null }],
    ["gemini", { candidates: [{ content: { parts: [part, part] } }] }],
    ["gemini", { candidates: [{ content: { parts: [part, part] }, finishReason: "STOP" }] }],
  ] as const)("one of a call that %s lists twice", async (format, reply) => {
    server.script({ whole: reply }, SEVEN);
    expect((await run(modelOf(format))).status).toBe("done");
    expect(ran).toEqual([{ item: "mug" }]);
  });

  test.each([
    ["", []],
    ["{}", [{ ...item, arguments: "" }]],
    [MUG, [{ type: "reasoning", id: "rs_1", summary: [] }]],
    [{ item: "mug" }, [{ ...item, arguments: { item: "mug" } }]],
  ])("with the streamed arguments, when Responses closes the item with %j", async (closing, output) => {
    const events = [
      { type: "response.output_item.added", output_index: 0, item: { ...item, arguments: "" } },
      ...['{"item', MUG].map((delta) => ({ type: "response.function_call_arguments.delta", output_index: 0, delta })),
      { type: "response.output_item.done", output_index: 0, item: { ...item, arguments: closing } },
      { type: "response.completed", response: { status: "completed", output } },
    ];
    server.script({ events }, SEVEN);
    await run(modelOf("responses", { stream: true }));
    expect(ran).toEqual([{ item: "mug" }]);
  });

  test.each([
    ["in_progress", MUG, 1],
    ["in_progress", "", 0],
    ["incomplete", MUG, 0],
  ])("in a completed response, an item that is %s with %j runs %i times", async (status, text, times) => {
    server.script({ whole: { status: "completed", output: [{ ...item, status, arguments: text }] } }, SEVEN);
    await run(modelOf("responses"));
    expect(ran).toHaveLength(times);
  });

  test.each([
    [MUG, "message_stop", 1],
    ["", "message_stop", 0],
    [MUG, "ping", 0],
  ])("with no stop reason, Anthropic's %j and then %s runs %i times", async (partial_json, type, times) => {
    const events = [
      { type: "content_block_start", index: 0, content_block: { ...use, input: {} } },
      { type: "content_block_delta", index: 0, delta: { type: "input_json_delta", partial_json } },
      { type },
    ];
    server.script({ events }, SEVEN);
    await run(modelOf("anthropic", { stream: true }));
    expect(ran).toHaveLength(times);
  });
});

describe("what is sent back", () => {
  test("reasoning blocks whole, and no field that only a stream has", async () => {
    const text = (more: object): object => ({ reasoning_details: [{ type: "reasoning.text", index: 0, ...more }] });
    const sealed = { type: "reasoning.encrypted", index: 0, data: "x" };
    const pieces = [
      text({ text: "Look", signature: "" }),
      text({ text: " up." }),
      text({ signature: "S" }),
      text({ text: "More." }),
    ];
    server.script(
      chunks(...pieces, { reasoning_details: [sealed, sealed] }, { channel: "analysis", token_ids: [1], index: 0 }),
      SEVEN,
    );
    await run(modelOf("chat", { stream: true }));
    const block = { type: "reasoning.text", index: 0 };
    expect(replayed()).toEqual({
      role: "assistant",
      content: null,
      reasoning_details: [{ ...block, text: "Look up.", signature: "S" }, { ...block, text: "More." }, sealed, sealed],
      tool_calls: [call],
    });
  });

  test("Mistral's thinking, which streams as parts of the content", async () => {
    const thinking = (text: string): object[] => [{ type: "thinking", thinking: [{ type: "text", text }] }];
    server.script(chunks({ content: thinking("Look") }, { content: thinking(" up.") }, { content: "Wait." }), SEVEN);
    await run(modelOf("chat", { stream: true }));
    expect(replayed()).toMatchObject({ content: [...thinking("Look up."), { type: "text", text: "Wait." }] });
  });

  test.each(["", null])("content of %j as it came", async (content) => {
    server.script(whole({ content, tool_calls: [call] }), SEVEN);
    await run(modelOf("chat"));
    expect(replayed()).toMatchObject({ content });
  });

  test.each([
    [{ model: "deepseek-reasoner" }, true],
    [{ model: "deepseek-r1-distill-llama-70b" }, false],
    [{ model: "deepseek-v3", server: "standard" }, false],
    [{ server: "deepseek" }, true],
  ])("with %j, reasoning_content is added: %s", async (params, added) => {
    server.script(whole({ tool_calls: [call] }), SEVEN);
    await run(modelOf("chat", params));
    expect(sent().includes("reasoning_content")).toBe(added);
    expect(sent()).not.toContain('"server"');
  });

  test.each([{ model: "devstral-small" }, { server: "mistral" }])(
    "with %j, ids and roles as Mistral wants them",
    async (params) => {
      server.script(whole({ tool_calls: [call] }), SEVEN, SEVEN);
      const { messages } = await run(modelOf("chat"));
      await run(modelOf("chat", params), [
        ...messages.slice(0, 3),
        { role: "user", content: [{ type: "text", text: "And?" }] },
      ]);
      expect(server.requests[2]?.messages).toMatchObject([
        { role: "user" },
        { tool_calls: [{ id: expect.stringMatching(/^[a-z\d]{9}$/i) as string }] },
        { role: "tool" },
        { role: "assistant" },
        { role: "user" },
      ]);
    },
  );

  test("no stream_options for Mistral", async () => {
    server.script(SEVEN, SEVEN);
    for (const name of ["standard", "mistral"]) await run(modelOf("chat", { server: name, stream: true }));
    expect([0, 1].map((index) => sent(index).includes("stream_options"))).toEqual([true, false]);
  });

  test.each([
    [{ model: "gpt-5-mini" }, false],
    [{ model: "gpt-audio" }, true],
    [{ model: "gpt-audio", hearsAudio: false }, false],
    [{ model: "local" }, true],
  ])("with %j, the user's audio is sent: %s", async (params, isSent) => {
    server.script(SEVEN);
    await run(modelOf("chat", params), [
      { role: "user", content: [{ type: "audio", mediaType: "audio/mpeg", data: "SUQzBAA=" }] },
    ]);
    expect(sent().includes("input_audio")).toBe(isSent);
  });

  test.each(["chat", "responses", "anthropic", "gemini"] as const)(
    "on %s, what editRequest returns",
    async (format) => {
      const editRequest = (body: object): object =>
        JSON.parse(JSON.stringify(body).replace("How many?", "Edited")) as object;
      server.script(SEVEN);
      await run(modelOf(format, { editRequest }));
      expect(sent()).toContain("Edited");
      await expect(
        modelOf(format, { editRequest() {} }).generate({ system: "", messages: [], tools: [] }),
      ).rejects.toThrow("editRequest");
    },
  );
});

describe("a call that the provider reports as botched", () => {
  const error = { code: "tool_use_failed", message: "Validation failed", failed_generation: "stock(" };
  const candidates = [{ finishReason: "MALFORMED_FUNCTION_CALL" }];
  const malformed = { whole: { candidates }, events: [{ candidates }] };
  const routed = { message: { content: "" }, finish_reason: "error", native_finish_reason: "MALFORMED_FUNCTION_CALL" };

  test.each<[string, () => Model, ScriptedReply, string]>([
    ["Groq in a stream", () => listened(modelOf("chat")), { events: [{ error }] }, "stock("],
    ["a gateway with status 200", () => modelOf("chat"), { whole: { error } }, "stock("],
    ["Ollama", () => modelOf("chat"), { status: 500, text: "error parsing tool call: raw='stock('" }, "stock("],
    [
      "llama.cpp",
      () => modelOf("chat"),
      { status: 500, text: "Failed to parse tool call arguments: stock(" },
      "stock(",
    ],
    [
      "Groq behind LiteLLM",
      () => modelOf("chat"),
      { status: 400, text: `GroqException - ${error.code} stock(` },
      "stock(",
    ],
    [
      "Groq behind OpenRouter",
      () => modelOf("chat"),
      { whole: { error: { metadata: { raw: JSON.stringify(error) } } } },
      "stock(",
    ],
    ["Bedrock", () => modelOf("anthropic"), { whole: { content: [], stop_reason: "malformed_tool_use" } }, "malformed"],
    ["OpenRouter", () => modelOf("chat"), { whole: { choices: [routed] } }, "MALFORMED"],
    ["Responses", () => modelOf("responses"), { whole: { status: "failed", output: [], error } }, "stock("],
    ["Gemini", () => modelOf("gemini"), malformed, "MALFORMED"],
    ["Gemini in a stream", () => listened(modelOf("gemini")), malformed, "MALFORMED"],
  ])("is told to the model, from %s", async (_source, model, botched, detail) => {
    server.script(botched, SEVEN);
    expect(await run(model())).toMatchObject({
      status: "done",
      text: "Seven.",
      results: [{ error: { code: "invalid_arguments" } }],
    });
    expect(sent()).toContain(detail);
  });

  test("ends the run after four tries, even if each is botched differently", async () => {
    server.script(
      ...[1, 2, 3, 4, 5].map((attempt) => ({ whole: { error: { ...error, failed_generation: `try ${attempt}` } } })),
    );
    expect((await run(modelOf("chat"))).status).toBe("failed");
    expect(server.requests).toHaveLength(4);
  });
});

describe("textCalls", () => {
  const xml =
    "Let me look.\n<tool_call>\n<function=shop_stock>\n<parameter=item>\n7\n</parameter>\n</function>\n</tool_call>";

  test("runs a call that the server left in the text, shows no markup, and sends it back as a call", async () => {
    const deltas: Delta[] = [];
    server.script({ text: xml }, SEVEN);
    await run(listened(modelOf("chat", { textCalls: true }), deltas));
    expect(ran).toEqual([{ item: "7" }]);
    expect(deltas.map(({ text }) => text).join("")).toBe('Let me look.{"item":"7"}Seven.');
    expect(replayed()).toMatchObject({ content: "Let me look.", tool_calls: [{ function: { name: "shop_stock" } }] });
    expect(sent()).not.toContain("textCalls");
  });

  test.each<[object, ScriptedReply, unknown[]]>([
    [{}, { text: xml }, []],
    [{ textCalls: true, toolChoice: "none" }, { text: xml }, []],
    [{ textCalls: true }, { text: xml, finish: "length" }, []],
    [{ textCalls: true }, whole({ content: xml, tool_calls: [call] }), [{ item: "mug" }]],
    [{ textCalls: true }, { text: "[shop_stock(item='a')]" }, []],
    [{ textCalls: true, untagged: true }, { text: "[shop_stock(item='a')]" }, [{ item: "a" }]],
  ])("with %j, the reply %j runs %j", async (params, reply, expected) => {
    server.script(reply, SEVEN);
    expect((await run(modelOf("chat", params))).status).toBe("done");
    expect(ran).toEqual(expected);
  });

  test("tells the model of a call that cannot be read", async () => {
    server.script({ text: "<tool_call>What now?</tool_call>" }, SEVEN);
    const { status, results } = await run(modelOf("chat", { textCalls: true }));
    expect([status, ...results.map(textOf)]).toEqual(["done", expect.stringContaining("send it as a tool call")]);
  });

  test.each([{ untagged: true }, { textCalls: "yes" }, { server: "groq" }])("%j is refused", (params) => {
    expect(() => modelOf("chat", params)).toThrow(SetupError);
  });
});
