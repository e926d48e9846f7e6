import type Anthropic from "@anthropic-ai/sdk";
import type { Content, GenerateContentConfig, GenerateContentResponse, GoogleGenAI } from "@google/genai";
import type OpenAI from "openai";
import { type ContentPart, type Model, tool, toolbox, type ToolResult } from "toolhaft";
import { anthropic, anthropicModel } from "toolhaft/anthropic";
import { gemini, geminiModel } from "toolhaft/gemini";
import { openaiChat, openaiChatModel, openaiResponses, openaiResponsesModel } from "toolhaft/openai";
import { expect, expectTypeOf, test } from "vitest";
import { FORMATS, object, specOf, wireOf } from "./formats.js";

const spec = specOf(object({ id: { type: "string" } }));
const says = (text: string): ContentPart => ({ type: "text", text });
const picture: ContentPart = { type: "image", mediaType: "image/png", data: "AAAA" };
const ok = (callId: string, ...content: ContentPart[]): ToolResult => ({
  callId,
  name: "probe",
  status: "ok",
  content,
  artifact: null,
  repairs: [],
});
const failed: ToolResult = {
  callId: "b",
  name: "probe",
  status: "error",
  content: [says("No."), picture],
  error: { code: "tool_error", message: "No." },
};
const results = [ok("a", says("Here."), picture), failed];
const errorText = "No.\n[The image (image/png) cannot be shown to this model.]";
const url = "data:image/png;base64,AAAA";

test("Chat gets every tool message first, and then the media", () => {
  expect(openaiChat([spec]).results(results)).toEqual([
    { role: "tool", tool_call_id: "a", content: "Here." },
    { role: "tool", tool_call_id: "b", content: `Error: ${errorText}` },
    { role: "user", content: [says("The result of tool call a holds:"), { type: "image_url", image_url: { url } }] },
  ]);
});

test("Responses gets media in the output, and answers the program that called", () => {
  const wire = openaiResponses([spec]);
  const caller = { type: "program", caller_id: "p" };
  wire.calls([{ type: "function_call", call_id: "b", name: "probe", arguments: "{}", caller }]);
  expect(wire.results(results)).toEqual([
    {
      type: "function_call_output",
      call_id: "a",
      output: [
        { type: "input_text", text: "Here." },
        { type: "input_image", image_url: url, detail: "auto" },
      ],
    },
    { type: "function_call_output", call_id: "b", output: `Error: ${errorText}`, caller },
  ]);
});

test("Anthropic gets one message, with errors flagged and in text alone", () => {
  const image = { type: "image", source: { type: "base64", media_type: "image/png", data: "AAAA" } };
  const content = [
    { type: "tool_result", tool_use_id: "a", content: [says("Here."), image] },
    { type: "tool_result", tool_use_id: "b", content: errorText, is_error: true },
  ];
  expect(anthropic([spec]).results(results)).toEqual([{ role: "user", content }]);
});

test("Gemini gets one content, and an id only where it gave one", () => {
  const wire = gemini([spec]);
  const [call] = wire.calls([{ functionCall: { name: "probe" } }]);
  expect(
    wire.results([...results, ok(call?.id ?? "", says('{"$ref":"x"}'))])[0]?.parts.map((part) => part.functionResponse),
  ).toEqual([
    {
      id: "a",
      name: "probe",
      response: { output: "Here." },
      parts: [{ inlineData: { mimeType: "image/png", data: "AAAA" } }],
    },
    { id: "b", name: "probe", response: { error: errorText } },
    { name: "probe", response: { output: '{"$ref":"x"}' } },
  ]);
});

test.each(FORMATS)("%s never gets an empty result, a broken character or media that it refuses", (format) => {
  const sent = (part: ContentPart, media = true): string =>
    JSON.stringify(wireOf(format, [spec], { media }).results([ok("a", part)]));
  expect(sent(says(" "))).toContain("(empty)");
  expect(sent(says("a\ud83d"))).toContain("a\ufffd");
  expect(sent({ ...picture, mediaType: "image/tiff" })).toContain("(image/tiff) cannot be shown");
  expect(sent({ type: "file", mediaType: "text/csv; charset=utf-8", data: btoa("a,b") })).toContain("a,b");
  expect(sent({ type: "file", mediaType: "application/pdf", data: "BBBB" })).toContain("BBBB");
  expect(sent(picture, false)).not.toContain("AAAA");
  expect(wireOf(format, [spec]).results([])).toEqual([]);
});

test.each(FORMATS)("%s refuses a pending result", async (format) => {
  const box = toolbox([tool({ name: "pay", description: "Pays.", approval: true, execute: () => "paid" })]);
  const pending = await box.execute({ id: "c1", name: "pay", arguments: "{}" });
  expect(() => wireOf(format, box.specs()).results([pending])).toThrow(/"c1".*pending.*box\.decide/);
});

test("extras and examples reach only the provider that takes them", () => {
  const extras = {
    anthropic: { eager_input_streaming: true },
    openaiResponses: { defer_loading: true },
    gemini: { behavior: "BLOCKING" },
  };
  const specs = [{ ...spec, extras, examples: [{ id: "1" }, { id: 2 }] }];
  expect(anthropic(specs).tools[0]).toMatchObject({ eager_input_streaming: true, input_examples: [{ id: "1" }] });
  expect(anthropic(specs).notes).toMatchObject([{ message: expect.stringContaining("Example 2") as string }]);
  expect(openaiResponses(specs).tools[0]).toMatchObject({ defer_loading: true });
  expect(gemini(specs).tools[0]?.functionDeclarations[0]).toMatchObject({ behavior: "BLOCKING" });
  expect(openaiChat(specs).tools).toEqual(openaiChat([spec]).tools);
});

test("Anthropic gets the last four cache marks, and none on a deferred tool", () => {
  const specs = [0, 1, 2, 3, 4, 5].map((n) => ({
    ...spec,
    name: `t${n}`,
    extras: { anthropic: { cache_control: { type: "ephemeral" }, defer_loading: n === 5 } },
  }));
  expect(
    anthropic(specs)
      .tools.filter((each) => each.cache_control)
      .map(({ name }) => name),
  ).toEqual(["t1", "t2", "t3", "t4"]);
});

test("the wires and models fit the official SDKs' types with no cast", () => {
  const [chat, responses, claude, google] = [openaiChat([]), openaiResponses([]), anthropic([]), gemini([])];
  type Reply<Wire extends { calls: (reply: never) => unknown }> = Parameters<Wire["calls"]>[0];
  expectTypeOf(chat.tools).toExtend<OpenAI.ChatCompletionTool[]>();
  expectTypeOf(chat.results([])).toExtend<OpenAI.ChatCompletionMessageParam[]>();
  expectTypeOf<OpenAI.ChatCompletion | OpenAI.ChatCompletionMessage>().toExtend<Reply<typeof chat>>();
  expectTypeOf(responses.tools).toExtend<OpenAI.Responses.Tool[]>();
  expectTypeOf(responses.results([])).toExtend<OpenAI.Responses.ResponseInput>();
  expectTypeOf<OpenAI.Responses.Response | OpenAI.Responses.ResponseOutputItem[]>().toExtend<Reply<typeof responses>>();
  expectTypeOf(claude.tools).toExtend<Anthropic.ToolUnion[]>();
  expectTypeOf(claude.results([])).toExtend<Anthropic.MessageParam[]>();
  expectTypeOf<Anthropic.Message | Anthropic.Beta.BetaMessage | Anthropic.ContentBlock[]>().toExtend<
    Reply<typeof claude>
  >();
  expectTypeOf(google.tools).toExtend<GenerateContentConfig["tools"]>();
  expectTypeOf(google.results([])).toExtend<Content[]>();
  expectTypeOf<GenerateContentResponse | Content>().toExtend<Reply<typeof google>>();
  const models = (openai: OpenAI, claudeClient: Anthropic, genai: GoogleGenAI) => [
    openaiChatModel(openai, {
      model: "m",
      temperature: 0,
      strict: "auto",
      toolChoice: ({ messages }) => (messages.length > 1 ? "auto" : "required"),
    }),
    openaiResponsesModel(openai, { model: "m", reasoning: { effort: "low" } }),
    anthropicModel(claudeClient, { model: "m", max_tokens: 1 }),
    anthropicModel(claudeClient.beta, { model: "m", max_tokens: 1, betas: [] }),
    geminiModel(genai, { model: "m", config: { temperature: 0 } }),
  ];
  expectTypeOf(models).returns.toEqualTypeOf<Model[]>();
});

test.each<[string, object, unknown, unknown]>([
  ["a bound", { type: "integer", minimum: 1 }, 1, 0],
  ["a pattern", { type: "string", pattern: "^a" }, "ab", "b"],
  ["a length", { type: "array", items: { type: "string" }, maxItems: 1 }, ["a"], ["a", "b"]],
  ["a map's values", { propertyNames: { type: "string" }, additionalProperties: { type: "string" } }, {}, { a: 1 }],
  ["an intersection", { allOf: [{ type: "number" }, { exclusiveMaximum: 1 }] }, 0, 1],
])("Anthropic is not sent an example that breaks %s", (_rule, schema, good, bad) => {
  const specs = [{ ...specOf(object({ $n: schema })), examples: [{ $n: bad }, { $n: good }] }];
  for (const strict of [false, false, "auto"] as const) {
    const { tools, notes } = anthropic(specs, { strict });
    expect(tools[0]?.input_examples).toEqual([{ _n: good }]);
    expect(notes.map(({ message }) => message)).toContainEqual(
      expect.stringMatching(/^Example 1 was dropped: at \/\$n/),
    );
  }
});

test("Anthropic is not sent an example that cannot be checked", () => {
  const wire = anthropic([{ ...specOf(object({ n: { multipleOf: 2 } })), examples: [{ n: 3 }] }]);
  expect(wire.tools[0]).not.toHaveProperty("input_examples");
  expect(wire.notes).toMatchObject([{ message: 'Example 1 was dropped: it cannot be checked against "multipleOf".' }]);
});
