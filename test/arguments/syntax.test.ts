import { describe, expect, test } from "vitest";
import { closed, send, sender } from "./send.js";

const memo = closed({ text: "string", "pinned?": "boolean", "tags?": { type: "array", items: { type: "string" } } });
const sendMemo = sender(memo);

const READ: [string, string, unknown, string[]][] = [
  ["a JSON string", JSON.stringify('{"text":"a"}'), { text: "a" }, ["double_encoded"]],
  ["a bare fence", '```\n{"text":"```"}\n```\n', { text: "```" }, ["code_fence"]],
  ["a fence on one line", '```JSON{"text":"a"}```', { text: "a" }, ["code_fence"]],
  ["a wrapper", '{"params":{"text":"a"}}', { text: "a" }, ["wrapper"]],
  [
    "a wrapper around a string",
    '{"args":"{\\"text\\":3.10}"}',
    { text: "3.10" },
    ["wrapper", "double_encoded", "number_as_string /text"],
  ],
  ["an empty opener", '{ }\n{"text":"a"}', { text: "a" }, ["empty_opener"]],
  ["closing tags", '{"text":"a"}\n</function></tool_call><|im_end|>', { text: "a" }, ["closing_tag"]],
  ["a trailing comma", '{"text":",}","tags":["a",]}', { text: ",}", tags: ["a"] }, ["trailing_comma /tags"]],
  ["a raw tab and line break", '{"text":"a\tb\r\n"}', { text: "a\tb\r\n" }, ["raw_whitespace /text"]],
  ["Python", `{'text': 'it\\'s "\\x41"', 'pinned': False}`, { text: `it's "A"`, pinned: false }, ["python_syntax"]],
  ["brackets in Python's quotes", `{'text': '${"[".repeat(2000)}'}`, { text: "[".repeat(2000) }, ["python_syntax"]],
  ["a regular expression", '{"text":"\\(\\"\\w+\\"\\)"}', { text: '\\("\\w+"\\)' }, ["literal_backslash /text"]],
  ["a path without escapes", '{"text":"C:\\users\\ada"}', { text: "C:\\users\\ada" }, ["literal_backslash /text"]],
];

describe("text with one reading", () => {
  test.each(READ)("%s is read, and the repair listed", async (_kind, text, ran, repairs) => {
    expect(await sendMemo(text)).toEqual({ ran, repairs });
  });

  test.each(READ)("%s is refused when repair is off", async (_kind, text) => {
    expect(await send(memo, text, { repair: false })).toMatchObject({ code: "invalid_arguments" });
  });

  test.each(["", " \n", "null", "None", null])("%j stands for no arguments, which are then validated", async (sent) => {
    expect(await send(undefined, sent)).toEqual({ ran: {}, repairs: expect.arrayContaining(["empty_arguments"]) });
    expect((await sendMemo(sent)).issues).toEqual({ "/text": "required, but missing; expected a string" });
  });

  test("a key repeated with an equal value is no repair", async () => {
    expect(await sendMemo('{"text":"a:b","tags":["x"],"tags":["\\u0078"]}')).toEqual({
      ran: { text: "a:b", tags: ["x"] },
      repairs: [],
    });
  });
});

describe("text without one reading", () => {
  test.each([
    ["two objects", '{"text":"a"}\n{"text":"b"}'],
    ["an object and the start of another", '{"text":"a"}{"te'],
    ["two objects in a fence", '```\n{"text":"a"}{"text":"b"}\n```'],
    ["a repeated key in another spelling", '{"text":"a","t\\u0065xt":"b"}'],
    ["a repeated key beside a colon in a string", '{"text":"a","text":"b:c"}'],
    ["a repeated key after a long string", `{"text":"${"x".repeat(2000)}\\\\","text":"b"}`],
    ["repeated ids that round alike", '{"text":9007199254740993,"text":9007199254740992}'],
    ["a path with an escape", '{"text":"C:\\docs\\tax"}'],
    ["a network path", '{"text":"\\\\server\\share"}'],
    ["an escaped apostrophe", '{"text":"it\\\'s"}'],
    ["an escape that only Python has", "{'text': 'a\\0'}"],
  ])("%s is ambiguous", async (_kind, text) => {
    expect(await sendMemo(text)).toEqual({
      code: "invalid_arguments",
      message: expect.stringContaining("ambiguous"),
      issues: expect.anything(),
    });
  });

  test.each([
    'Here it is: {"text":"a"}',
    '{"text":"a"} or not',
    '{"text":"a"}<|tool_call_begin|>',
    '{text:"a"}',
    '{"text":"a" /* b */}',
    '{"text":"a",,}',
    '{"text":"a" "pinned":true}',
    '{"text":"say "hi""}',
    '{"text":007}',
    '{"text":NaN}',
    '{"text":"\u0000"}',
  ])("%j is a syntax error", async (text) => {
    expect(await sendMemo(text)).toEqual({
      code: "invalid_arguments",
      message: expect.stringContaining("syntax"),
      issues: expect.anything(),
    });
  });

  test.each([
    '{"text":"a\\',
    '{"text":"\\u00',
    '{"text":1e',
    '{"pinned":Fal',
    '```json\n{"text":"a"}\n',
    "``",
    "{}{",
    '"{\\"text',
  ])("%j is cut off", async (text) => {
    expect(await sendMemo(text)).toEqual({
      code: "truncated_arguments",
      message: expect.stringContaining("did not run"),
      issues: expect.anything(),
    });
  });

  test("a quoted list that ends early is invalid at its path", async () => {
    expect(await sendMemo({ text: "a", tags: '["x",' })).toMatchObject({
      code: "invalid_arguments",
      issues: { "/tags": expect.stringContaining("ends early") },
    });
  });

  test("an empty opener that is a valid call is not skipped", async () => {
    expect((await send(closed({ "days?": "integer" }), '{}{"days":3}')).message).toContain("ambiguous");
  });

  test("a wrapper's name is not unwrapped beside another key, or where the schema has a use for it", async () => {
    expect((await sendMemo({ input: { text: "a" }, pinned: true })).code).toBe("invalid_arguments");
    expect((await send(closed({ "input?": "string", "text?": "string" }), { input: { text: "a" } })).code).toBe(
      "invalid_arguments",
    );
    expect((await send({ type: "object", additionalProperties: { type: "integer" } }, { args: { a: 1 } })).code).toBe(
      "invalid_arguments",
    );
  });
});

test("a key repeated with one number in two spellings is a number, but no one string", async () => {
  expect((await send(closed({ n: "number" }), '{"n":3.1,"n":3.10}')).ran).toEqual({ n: 3.1 });
  expect((await send(closed({ n: "string" }), '{"n":3.10,"n":3.10}')).ran).toEqual({ n: "3.10" });
  for (const sent of ['{"n":[3.1],"n":[3.10]}', '{"n":[3.10],"n":[3.1]}', '{"n":[3.10],"n":[3.1],"n":[3.1]}']) {
    const outcome = await send(closed({ n: { type: "array", items: { type: "string" } } }), sent);
    expect(outcome.code).toBe("invalid_arguments");
  }
});
