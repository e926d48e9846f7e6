import { agent, type Message, type Model, type ModelReply, SetupError, tool, toolbox } from "toolhaft";
import { openaiChatModel, openaiResponsesModel } from "toolhaft/openai";
import { expect, test } from "vitest";
import { z } from "zod";
import { requestFaults } from "../../support/provider-server-rules.js";
import { modelOf, sent, server } from "./models.js";

const tools = toolbox([
  tool({ name: "a.find", description: "Finds.", input: z.object({ id: z.string() }), execute: ({ id }) => id }),
]);
const call = { name: "a_find", arguments: { id: "1" } };
const ask: Message = { role: "user", content: [{ type: "text", text: "Hello" }] };
const generate = (model: Model, rest: object = {}): Promise<ModelReply> =>
  model.generate({ system: "", messages: [ask], tools: tools.specs(), ...rest });
const streamed = { onDelta: (): void => {} };

/** The conversation after a reply, as it comes back from a store that sorts keys. */
async function after(reply: ModelReply): Promise<Message[]> {
  const reversed = (_key: string, value: unknown): unknown =>
    value?.constructor === Object ? Object.fromEntries(Object.entries(value).toReversed()) : value;
  const messages = [
    ask,
    { role: "assistant", ...reply },
    { role: "tool", results: await tools.executeAll(reply.calls) },
  ];
  return JSON.parse(JSON.stringify(messages), reversed) as Message[];
}

test("the server refuses what the providers refuse", () => {
  const user = { role: "user", content: "Hi" };
  const badTool = { type: "function", function: { name: "a.b", parameters: { type: "object", anyOf: [{}] } } };
  expect(requestFaults("chat", { messages: [user, { role: "tool", content: "x" }], tools: [badTool] })).toHaveLength(4);
  expect(
    requestFaults("responses", { input: [{ type: "function_call", id: "fc_after_rs", call_id: "c", name: "f" }] }),
  ).toHaveLength(2);
  expect(
    requestFaults("anthropic", {
      max_tokens: 1,
      messages: [user, { role: "assistant", content: [{ type: "thinking", signature: "x" }] }],
    }),
  ).toHaveLength(1);
  expect(
    requestFaults("gemini", { contents: [{ role: "model", parts: [{ functionCall: { name: "f", args: {} } }] }] }),
  ).toHaveLength(3);
});

test("Anthropic's thinking is replayed while its prompt stands, and left out once that changes", async () => {
  const model = modelOf("anthropic");
  server.script({ reasoning: "Hm.", calls: [call] }, {}, {}, {}, {});
  const messages = await after(await generate(model, streamed));
  const edited = [{ role: "user", content: [{ type: "text", text: "Changed" }] }, ...messages.slice(1)];
  for (const change of [{}, { system: "New." }, { tools: [] }, { messages: edited }])
    await generate(model, { messages, ...change });
  expect([1, 2, 3, 4].map((index) => sent(index).includes("Hm."))).toEqual([true, false, false, false]);
});

test("Anthropic's streamed input keeps a 64-bit id", async () => {
  server.script({ calls: [{ name: "a_find", arguments: '{"id": 9007199254740993}' }] });
  const { calls } = await generate(modelOf("anthropic"), streamed);
  expect(await tools.executeAll(calls)).toMatchObject([{ artifact: "9007199254740993" }]);
});

test("Anthropic's paused turn is continued, and its own tools are replayed and not run", async () => {
  const search = { type: "server_tool_use", id: "s1", name: "web_search", input: { query: "x" } };
  server.script(
    { whole: { content: [search], stop_reason: "pause_turn", usage: { input_tokens: 1, output_tokens: 1 } } },
    { text: "Found." },
  );
  const reply = await generate(modelOf("anthropic", { tools: [{ type: "web_search_20250305", name: "web_search" }] }));
  expect(reply).toMatchObject({
    text: "Found.",
    calls: [],
    finish: "stop",
    usage: { inputTokens: 13, outputTokens: 8 },
  });
  expect(server.requests[1]).toMatchObject({
    tools: [{ name: "a_find" }, { name: "web_search" }],
    messages: [{}, { content: [search] }],
  });
});

test("Anthropic's reply is discarded when its schema enforcement failed", async () => {
  server.script({
    whole: {
      content: [{ type: "tool_use", id: "c", name: "a_find", input: {} }],
      stop_reason: "schema_enforcement_failed",
    },
  });
  expect(await generate(modelOf("anthropic"))).toEqual({ text: "", calls: [], finish: "truncated" });
});

test("Anthropic is streamed when the client would refuse to wait, and never forced while it thinks", async () => {
  server.script({ text: "Long." });
  expect((await generate(modelOf("anthropic", { max_tokens: 64_000 }))).text).toBe("Long.");
  await expect(
    generate(modelOf("anthropic", { thinking: { type: "enabled" }, toolChoice: "required" })),
  ).rejects.toThrow(SetupError);
});

test("a Chat reply that used every token is cut off, whatever reason it gives", async () => {
  server.script({ calls: [call] }, { calls: [call] });
  expect(await generate(modelOf("chat", { max_tokens: 7 }))).toMatchObject({
    finish: "truncated",
    calls: [{ truncated: true }],
  });
  expect((await generate(modelOf("chat", { max_tokens: 8 }))).finish).toBe("stop");
});

test("Chat keeps a call's unknown fields, aliases a native choice, and gives DeepSeek its field", async () => {
  const made = {
    id: "c",
    function: { name: "a_find", arguments: '{"id":"1"}' },
    extra_content: { google: { thought_signature: "sig" } },
  };
  server.script(
    { events: [{ choices: [{ delta: { tool_calls: [{ index: 0, ...made }] }, finish_reason: "stop" }] }] },
    {},
  );
  const model = modelOf("chat", {
    model: "deepseek-v4",
    tool_choice: { type: "function", function: { name: "a.find" } },
  });
  await generate(model, { messages: await after(await generate(model, streamed)) });
  expect(server.requests[1]?.messages?.[1]).toEqual({
    role: "assistant",
    content: null,
    reasoning_content: "",
    tool_calls: [{ ...made, type: "function" }],
  });
});

test("Responses leaves out reasoning that the server would not find or that nothing follows", async () => {
  const output = [
    { type: "reasoning", id: "rs_1", summary: [] },
    { type: "function_call", id: "fc_after_rs_1", call_id: "c", name: "a_find", arguments: '{"id":"1"}' },
  ];
  server.script({ whole: { status: "completed", output } }, { text: "Done." });
  expect((await agent({ model: modelOf("responses"), tools }).run("Hello")).status).toBe("done");
  server.script(
    { whole: { status: "incomplete", output: output.toReversed().map((item) => ({ ...item, id: item.type })) } },
    { text: "Done." },
  );
  expect((await agent({ model: modelOf("responses", { store: true }), tools }).run("Hello")).status).toBe("done");
  expect(sent(1) + sent(3)).not.toContain("reasoning");
});

test("a failed response is an error", async () => {
  server.script({
    events: [
      { type: "response.failed", response: { status: "failed", output: [], error: { message: "Overloaded." } } },
    ],
  });
  await expect(generate(modelOf("responses"), streamed)).rejects.toThrow("Overloaded.");
});

test("Gemini's signed parts stay apart, and arguments streamed by path are put together", async () => {
  const chunk = (part: object, finishReason?: string): object => ({
    candidates: [{ content: { parts: [part] }, finishReason }],
  });
  const piece = (jsonPath: string, value: object): object =>
    chunk({ functionCall: { partialArgs: [{ jsonPath, ...value }], willContinue: true } });
  const opening = chunk({ functionCall: { name: "a.find", willContinue: true } });
  server.script({
    events: [
      opening,
      piece("$.id", { stringValue: "1" }),
      piece("$.id", { stringValue: "2" }),
      piece("$.at[0].x", { numberValue: 0 }),
      chunk({ functionCall: {} }, "STOP"),
    ],
  });
  expect(await generate(modelOf("gemini"), streamed)).toMatchObject({
    finish: "stop",
    calls: [{ arguments: { id: "12", at: [{ x: 0 }] } }],
  });
  server.script({ events: [opening, chunk({ text: "" }, "STOP")] });
  expect((await generate(modelOf("gemini"), streamed)).finish).toBe("truncated");

  server.script(
    { events: [chunk({ text: "A" }), chunk({ text: "B" }), chunk({ text: "", thoughtSignature: "c2ln" }, "STOP")] },
    {},
  );
  await generate(modelOf("gemini"), { messages: [...(await after(await generate(modelOf("gemini"), streamed))), ask] });
  expect(server.requests.at(-1)?.contents?.[1]?.parts).toEqual([
    { text: "AB" },
    { text: "", thoughtSignature: "c2ln" },
  ]);
});

test("Gemini's blocked prompt is a refusal, and strict is its validated mode", async () => {
  server.script({ whole: { promptFeedback: { blockReason: "OTHER" } } });
  expect((await generate(modelOf("gemini", { strict: "auto" }))).finish).toBe("refused");
  expect(sent()).toContain('"mode":"VALIDATED"');
});

test("a wrong client or parameter is refused before any request", () => {
  expect(() => openaiChatModel({} as never, { model: "m" })).toThrow("official client");
  expect(() => modelOf("gemini", { model: undefined })).toThrow("needs the model's name");
  expect(() => modelOf("responses", { previous_response_id: "r" })).toThrow('cannot take "previous_response_id"');
});

test("Anthropic is not asked to think in a turn whose thinking was left out, and is again in the next", async () => {
  const model = modelOf("anthropic", { thinking: { type: "enabled", budget_tokens: 1024 } });
  server.script({ reasoning: "Hm.", calls: [call] }, {}, {}, {});
  const messages = await after(await generate(model));
  const later = [...messages, { role: "assistant", text: "Done.", calls: [] }, ask];
  for (const change of [{}, { system: "New." }, { system: "New.", messages: later }])
    await generate(model, { messages, ...change });
  expect([0, 1, 2, 3].map((index) => sent(index).includes("budget_tokens"))).toEqual([true, true, false, true]);
});

test.each([
  ["code_execution_20260120", true],
  ["direct", false],
])("after a call by %s, Anthropic's container is named: %s", async (type, named) => {
  const content = [{ type: "tool_use", id: "c1", name: "a_find", input: { id: "1" }, caller: { type } }];
  server.script({ whole: { content, stop_reason: "tool_use", container: { id: "box_7" } } }, {});
  const model = modelOf("anthropic");
  await generate(model, { messages: await after(await generate(model)) });
  expect(sent(1).includes('"container":"box_7"')).toBe(named);
});

test("a history that ends in a reply is not sent as a prefill, which newer models refuse", async () => {
  server.script({});
  await generate(modelOf("anthropic"), { messages: [ask, { role: "assistant", text: "Hi.", calls: [] }] });
  expect((JSON.parse(sent(0)) as { messages: Message[] }).messages.at(-1)?.role).toBe("user");
});

test("a failure that a gateway reports with status 200 is thrown in its own words", async () => {
  server.script({ whole: { error: { message: "Upstream is overloaded" } } });
  await expect(generate(modelOf("chat"))).rejects.toThrow("Upstream is overloaded");
});

test("Responses arguments that come only in their closing event are kept", async () => {
  async function* events(): AsyncGenerator<object> {
    yield { type: "response.output_item.added", output_index: 0, item: { type: "function_call", name: "a_find" } };
    yield { type: "response.function_call_arguments.done", output_index: 0, arguments: '{"id":"1"}' };
    yield { type: "response.completed", response: { status: "completed", output: [] } };
  }
  const model = openaiResponsesModel({ responses: { create: async () => events() } }, { model: "m" });
  expect((await generate(model, streamed)).calls).toMatchObject([{ name: "a.find", arguments: '{"id":"1"}' }]);
});

test("nothing points to a provider's own call once a window hides it", async () => {
  const caller = { type: "code_execution_20260120", tool_id: "hidden_1" };
  const content = [
    { type: "code_execution_tool_result", tool_use_id: "hidden_0", content: {} },
    { type: "tool_use", id: "c1", name: "a_find", input: { id: "1" }, caller },
  ];
  server.script({ whole: { content, stop_reason: "tool_use" } }, {});
  const model = modelOf("anthropic");
  await generate(model, { messages: await after(await generate(model)) });
  expect(sent(1)).toContain('"c1"');
  expect(sent(1)).not.toContain("hidden_");
});
