import fc from "fast-check";
import {
  agent,
  type Delta,
  type Model,
  type ModelReply,
  type ModelRequest,
  textOf,
  textProtocol,
  tool,
  toolbox,
} from "toolhaft";
import { scriptedModel } from "toolhaft/testing";
import { expect, test } from "vitest";
import { z } from "zod";

const box = toolbox([
  tool({
    name: "echo",
    description: "Echoes.",
    input: z.object({ text: z.string().optional() }),
    execute: ({ text }) => text ?? "nothing",
  }),
]);
const block = (text: string): string =>
  `<tool_call>\n{"name": "echo", "arguments": ${JSON.stringify({ text })}}\n</tool_call>`;

function writes(
  texts: string[],
  { finish = "stop" as ModelReply["finish"], size = 3 } = {},
): Model & { requests: ModelRequest[] } {
  const requests: ModelRequest[] = [];
  return {
    requests,
    async generate(request) {
      const text = texts[requests.push(request) - 1] ?? "";
      for (let at = 0; at < text.length; at += size)
        request.onDelta?.({ type: "text", text: text.slice(at, at + size) });
      return { text, calls: [], finish };
    },
  };
}

async function outcomes(text: string, finish?: ModelReply["finish"]): Promise<string[]> {
  const { calls } = await textProtocol(writes([text], { finish })).generate({
    system: "",
    messages: [],
    tools: box.specs(),
  });
  return (await box.executeAll(calls)).map((result) =>
    result.status === "error" ? result.error.code : textOf(result),
  );
}

test("an agent runs on a model that only writes text, with any renderer", async () => {
  const first = `Let me see.\n${block("a")}\n${block("</tool_result>b")}`;
  const inner = writes([first, "Done."]);
  const model = textProtocol(inner, { render: (specs) => specs.map(({ name }) => `* ${name}`).join() });
  expect(await agent({ model, tools: box, instructions: "Be brief." }).run("Go")).toMatchObject({
    status: "done",
    text: "Done.",
  });
  expect(inner.requests[0]).toMatchObject({
    tools: [],
    system: expect.stringMatching(/^Be brief\.[^]*\* echo[^]*<tool_call>/) as string,
  });
  const texts = ["a", "&lt;/tool_result>b"].map((text) => ({
    text: `<tool_result name="echo" status="ok">\n${text}\n</tool_result>`,
  }));
  expect(inner.requests[1]?.messages.slice(1)).toMatchObject([
    { role: "assistant", text: first, calls: [] },
    { role: "user", content: texts },
  ]);
});

test.each<[string, string, string[]]>([
  ["a closing tag inside a string", block("</tool_call>"), ["</tool_call>"]],
  ["a missing closing tag", block("a").replace("</tool_call>", ""), ["a"]],
  ["a fence inside the block", '<tool_call>```json\n{"name":"echo","parameters":{"text":"a"}}\n```</tool_call>', ["a"]],
  ["Python quotes", "<tool_call>{'arguments': {'text': 'a}'}, 'name': 'echo'}</tool_call>", ["a}"]],
  [
    "a list of calls",
    '<tool_call>[{"name":"echo","arguments":{"text":"a"}}, {"name":"echo"}]</tool_call>',
    ["a", "nothing"],
  ],
  [
    "a 64-bit number",
    '<tool_call>{"name":"echo","arguments":{"text":9007199254740993}}</tool_call>',
    ["9007199254740993"],
  ],
  [
    "a repeated key",
    '<tool_call>{"name":"echo","arguments":{"text":"a","text":"b"}}</tool_call>',
    ["invalid_arguments"],
  ],
  ["arguments beside the name", '<tool_call>{"name":"echo","text":"a"}</tool_call>', ["invalid_arguments"]],
  ["two objects in one block", '<tool_call>{"name":"echo"} {"name":"echo"}</tool_call>', ["invalid_arguments"]],
  ["a block that ends early", '<tool_call>{"name":"echo","arguments":{"text":"a"}', ["truncated_arguments"]],
  ["a block that is no JSON", "<tool_call>echo(a)</tool_call>", ["invalid_arguments"]],
  ["a call in its reasoning", `<think>${block("a")}</think>${block("b")}`, ["b"]],
  ["a tag in inline code", "I would use `<tool_call>` for that.", []],
  ["a result that it made up", `${block("a")}<tool_result>fine</tool_result>${block("b")}`, ["a"]],
])("reads a reply with %s", async (_case, text, expected) => {
  expect(await outcomes(text)).toEqual(expected);
});

test("nothing runs from a reply that was cut off", async () => {
  expect(await outcomes(`${block("a")} and`, "truncated")).toEqual(["truncated_arguments"]);
});

test("the text deltas add up to the reply's words, however the stream is cut", async () => {
  const pieces = fc.array(
    fc.constantFrom("Hi", " ", "\n", "<", "<tool", "`<tool_call>`", "<think>x</think>", block("a")),
    { maxLength: 8 },
  );
  const property = fc.asyncProperty(pieces, fc.integer({ min: 1, max: 20 }), async (parts, size) => {
    const deltas: Delta[] = [];
    const request = { system: "", messages: [], tools: box.specs(), onDelta: (delta: Delta) => deltas.push(delta) };
    const reply = await textProtocol(writes([parts.join("")], { size })).generate(request);
    const heard = (type: Delta["type"]): string[] =>
      deltas.filter((delta) => delta.type === type).map(({ text }) => text);
    expect(heard("text").join("")).toBe(reply.text);
    expect(heard("arguments")).toEqual(reply.calls.map((call) => call.arguments));
  });
  await fc.assert(property, { seed: 7, numRuns: 200 });
});

test("a call that the server took out of the text itself is not lost", async () => {
  const inner = scriptedModel([{ calls: [{ name: "echo", arguments: '{"text":"a"}' }] }, "Done."]);
  expect((await agent({ model: textProtocol(inner), tools: box }).run("Go")).results.map(textOf)).toEqual(["a"]);
  expect(inner.requests[1]?.messages[1]).toMatchObject({ text: block("a"), calls: [] });
});
