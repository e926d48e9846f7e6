import fc from "fast-check";
import { tool, toolbox } from "toolhaft";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { UsageError } from "../../src/cli/exit.js";
import { type Reply, readReply } from "../../src/cli/reply/read-reply.js";
import { requireInventory } from "../../src/toolbox/inventory.js";
import { LONG } from "../support/long.js";

// These go through the command's reader without a process for each, as there are many. run.test.ts has the whole path.

const add = tool({
  name: "math.add",
  description: "Add two numbers.",
  input: z.object({ first_number: z.number(), second: z.number().default(2) }),
  execute: ({ first_number, second }) => first_number + second,
});
const box = toolbox([add]);

function read(saved: unknown, strict = false): Reply {
  return readReply(saved, "reply.json", { box, inside: requireInventory(box, "The test"), context: {} }, strict);
}

async function answer(saved: unknown, strict = false): Promise<object[]> {
  const reply = read(saved, strict);
  return reply.answer(await box.executeAll(reply.calls));
}

const input = { first_number: 1 };
const user = { role: "user", content: "Add." };

const chatCall = { id: "c1", type: "function", function: { name: "math_add", arguments: JSON.stringify(input) } };
const chatMessage = { role: "assistant", content: null, tool_calls: [chatCall] };
const chatChoice = { message: chatMessage, finish_reason: "tool_calls" };
const chatAnswer = { role: "tool", tool_call_id: "c1", content: "3" };

const item = { type: "function_call", call_id: "c1", name: "math_add", arguments: JSON.stringify(input) };
const said = { type: "message", role: "assistant", content: [{ type: "output_text", text: "Adding." }] };
const itemAnswer = { type: "function_call_output", call_id: "c1", output: "3" };

const block = { type: "tool_use", id: "c1", name: "math_add", input };
const claudeMessage = { role: "assistant", content: [{ type: "text", text: "Adding." }, block] };
const claudeAnswer = { role: "user", content: [{ type: "tool_result", tool_use_id: "c1", content: "3" }] };

const part = { functionCall: { name: "math.add", args: input } };
const geminiContent = { role: "model", parts: [part] };
const candidate = { content: geminiContent, finishReason: "STOP" };
const geminiAnswer = { role: "user", parts: [{ functionResponse: { name: "math.add", response: { output: "3" } } }] };

const ownCall = { id: "c1", name: "math.add", arguments: input };
const ownResult = {
  callId: "c1",
  name: "math.add",
  status: "ok",
  content: [{ type: "text", text: "3" }],
  artifact: 3,
  repairs: [],
};

const FORMATS: [string, object, Record<string, unknown>][] = [
  [
    "OpenAI Chat",
    chatAnswer,
    {
      "a response": { id: "r", choices: [chatChoice] },
      "a choice": chatChoice,
      "a message": chatMessage,
      "a message that Python saved": { ...chatMessage, function_call: null, refusal: null },
      "a message whose content is a list": { ...chatMessage, content: [{ type: "text", text: "Adding." }] },
      "a conversation": [user, chatMessage, chatAnswer, chatMessage],
      "a request": { model: "m", messages: [user, chatMessage] },
      "the calls alone": [chatCall],
      "Ollama's wrapping": { message: chatMessage, done_reason: "stop" },
    },
  ],
  [
    "OpenAI Responses",
    itemAnswer,
    {
      "a response": { object: "response", status: "completed", error: null, output: [said, item] },
      "the output": [{ type: "reasoning", summary: [] }, item, said],
      "one item": item,
      "a conversation": [user, { ...item, call_id: "old" }, { ...itemAnswer, call_id: "old" }, said, item],
      "a request": { model: "m", input: [user, item] },
    },
  ],
  [
    "Anthropic",
    claudeAnswer,
    {
      "a response": { ...claudeMessage, type: "message", stop_reason: "tool_use" },
      "a message": claudeMessage,
      "the content": claudeMessage.content,
      "one block": block,
      "a conversation": [user, claudeMessage, claudeAnswer, claudeMessage],
    },
  ],
  [
    "Gemini",
    geminiAnswer,
    {
      "a response": { candidates: [candidate] },
      "a response that Python saved": {
        candidates: [
          {
            finish_reason: "STOP",
            content: { role: "model", parts: [{ text: null, function_call: part.functionCall }] },
          },
        ],
      },
      "a candidate": candidate,
      "the content": geminiContent,
      "the parts": [{ text: "Adding." }, part],
      "a request": { contents: [{ role: "user", parts: [{ text: "Add." }] }, geminiContent] },
    },
  ],
  ["Toolhaft's calls", ownResult, { "a list": [ownCall], "one call": ownCall }],
  [
    "Toolhaft's messages",
    { role: "tool", results: [ownResult] },
    {
      "a conversation": [user, { role: "assistant", text: "", calls: [ownCall] }],
    },
  ],
];

describe.each(FORMATS)("%s", (_format, expected, shapes) => {
  test.each(Object.entries(shapes))("%s is answered in its own format", async (_shape, saved) => {
    expect(await answer(saved)).toEqual([expected]);
  });

  test("every shape of one reply has the same key", () => {
    expect(new Set(Object.values(shapes).map((saved) => read(saved).key())).size).toBe(1);
  });
});

test.each([
  { choices: [{ ...chatChoice, finish_reason: "length" }] },
  { message: chatMessage, done_reason: "length" },
  { status: "incomplete", output: [item] },
  [user, { ...claudeMessage, stop_reason: "max_tokens" }],
  { candidates: [{ content: geminiContent, finish_reason: "MAX_TOKENS" }] },
  [{ ...ownCall, truncated: true }],
])("the calls of a cut-off reply are marked: %#", (saved) => {
  expect(read(saved).calls).toMatchObject([{ truncated: true }]);
});

test.each([[{ role: "assistant", content: "Hello." }], [[user, said]], [{ candidates: [] }], [[]]])(
  "a reply without calls has nothing to send back: %#",
  async (saved) => expect(await answer(saved)).toEqual([]),
);

test.each([
  [[user, chatMessage, chatAnswer], "last message is not the model's"],
  [[user, item, itemAnswer], "last message is not the model's"],
  [[claudeMessage, claudeAnswer], "last message is not the model's"],
  [[geminiContent, geminiAnswer], "last message is not the model's"],
  [{ error: { message: "Rate limit reached" } }, "Rate limit reached"],
  [{ object: "chat.completion.chunk", choices: [{ delta: chatMessage }] }, "piece of a stream"],
  [{ role: "assistant", tool_calls: [{ ...chatCall, type: "Function" }] }, "not in the form"],
  [{ role: "assistant", function_call: chatCall.function }, "not in the form"],
  [{ content: "", tool_calls: [{ type: "tool_call", name: "math.add", args: input }] }, "not in the form"],
  [{ role: "assistant", content: [{ type: "tool-call", toolName: "math.add", input }] }, "not a model's reply"],
  [[{ id: "c1", name: "math.add", args: input }], "not a model's reply"],
  [[{ choices: [chatChoice] }, { choices: [chatChoice] }], "not a model's reply"],
  [
    [
      { ...claudeMessage, stop_reason: "tool_use" },
      { ...claudeMessage, stop_reason: "tool_use" },
    ],
    "several replies",
  ],
  [{ name: "my-package", version: "1.0.0" }, "not a model's reply"],
  [null, "not a model's reply"],
])("what could be misread is refused: %#", (saved, reason) => {
  expect(() => read(saved)).toThrow(new RegExp(`^Cannot run reply.json: .*${reason}`));
});

test("--strict undoes what strict mode made the model send", async () => {
  const call = { ...chatCall, function: { name: "math_add", arguments: '{"first_number":1,"second":null}' } };
  expect(read([call], true).calls[0]?.arguments).toBe('{"first_number":1}');
});

test("replies that differ in a call, or in their id where calls have none, have different keys", () => {
  const replies = [
    [ownCall],
    [{ ...ownCall, id: "c2" }],
    [{ ...ownCall, arguments: { first_number: 2 } }],
    { responseId: "a", candidates: [candidate] },
    { responseId: "b", candidates: [candidate] },
  ];
  expect(new Set(replies.map((saved) => read(saved).key())).size).toBe(replies.length);
});

test("any JSON gives calls or a refusal of ours", () => {
  const keys = "role content choices message tool_calls function name arguments id type output candidates parts calls";
  const key = fc.constantFrom(...keys.split(" "));
  const values = [fc.constantFrom<unknown>("assistant", "model", "function_call", "tool_use", "math.add", null, 1)];
  const property = fc.property(fc.anything({ key, values, maxDepth: 4, maxKeys: 3 }), (saved) => {
    try {
      expect(read(saved).calls.every(({ id, name }) => typeof name === "string" && id !== undefined)).toBe(true);
    } catch (thrown) {
      expect(thrown).toBeInstanceOf(UsageError);
      expect((thrown as Error).cause).not.toBeInstanceOf(TypeError);
    }
  });
  fc.assert(property, { seed: 2, numRuns: LONG ? 100_000 : 3000 });
});
