import { openaiChatModel } from "toolhaft/openai";
import { expect, test } from "vitest";
import { type Fragment, stream, tools } from "./chat-fragments.js";

const _ = undefined;
const [A, B] = ['{"a":1}', '{"b":2}'];

test.each<[string, Fragment[], string[]]>([
  [
    "interleaved calls",
    [
      [0, "x", "f", '{"a"'],
      [1, "y", "g", '{"b"'],
      [0, _, _, ":1}"],
      [1, _, _, ":2}"],
    ],
    [`x f ${A}`, `y g ${B}`],
  ],
  [
    "no index",
    [
      [_, "x", "f", '{"a"'],
      [_, _, _, ":1}"],
      [_, "y", "f", ""],
      [_, _, _, B],
    ],
    [`x f ${A}`, `y f ${B}`],
  ],
  [
    "no index, interleaved by id",
    [
      [_, "x", "f", '{"a"'],
      [_, "y", "f", '{"b"'],
      [_, "x", _, ":1}"],
      [_, "y", _, ":2}"],
    ],
    [`x f ${A}`, `y f ${B}`],
  ],
  [
    "an index only on the first fragment",
    [
      [0, "x", "f", '{"a"'],
      [_, _, _, ":1}"],
    ],
    [`x f ${A}`],
  ],
  [
    "one index for all calls",
    [
      [0, "x", "f", A],
      [0, "y", "f", ""],
      [0, _, _, '{"b"'],
      [0, _, _, ":2}"],
    ],
    [`x f ${A}`, `y f ${B}`],
  ],
  [
    "one index, all calls opened first",
    [
      [0, "x", "f", ""],
      [0, "y", "f", ""],
      [0, "x", _, A],
      [0, "y", _, B],
    ],
    [`x f ${A}`, `y f ${B}`],
  ],
  [
    "no id",
    [
      [0, _, "f", A],
      [1, _, "f", B],
    ],
    [`noid00000 f ${A}`, `noid00001 f ${B}`],
  ],
  [
    "neither index nor id",
    [
      [_, _, "f", A],
      [_, _, "f", B],
      [_, _, "g", ""],
    ],
    [`noid00000 f ${A}`, `noid00001 f ${B}`, "noid00002 g "],
  ],
  [
    "one id for all calls",
    [
      [0, "x", "f", A],
      [1, "x", "f", B],
    ],
    [`x f ${A}`, `x f ${B}`],
  ],
  [
    "one id and one index for all calls",
    [
      [0, "x", "f", A],
      [0, "x", "f", B],
    ],
    [`x f ${A}`, `x f ${B}`],
  ],
  [
    "an id that changes",
    [
      [0, "x", "f", '{"n":'],
      [0, "y", _, A],
      [0, "z", _, "}"],
      [0, "w", _, ""],
    ],
    [`x f {"n":${A}}`],
  ],
  [
    "an id that changes while the name repeats",
    [
      [0, "x", "f", ""],
      [0, "y", "f", '{"n":'],
      [0, "z", "f", A],
      [0, "w", "f", "}"],
      [0, "v", "f", ""],
    ],
    [`x f {"n":${A}}`],
  ],
  [
    "a late name",
    [
      [0, "x", _, '{"a"'],
      [0, _, "f", ":1}"],
    ],
    [`x f ${A}`],
  ],
  [
    "a late id",
    [
      [0, _, "f", ""],
      [0, "x", _, A],
    ],
    [`x f ${A}`],
  ],
  [
    "a repeated or blank name",
    [
      [0, "x", "f", '{"a"'],
      [0, "", "f", ":1"],
      [0, "", " ", "}"],
      [0, "x", "f", ""],
    ],
    [`x f ${A}`],
  ],
  [
    "a name in pieces, the first of them a tool",
    [
      [0, "x", "f", ""],
      [0, _, "_a", ""],
      [0, _, "ll", A],
    ],
    [`x f_all ${A}`],
  ],
  [
    "a name in pieces that are all tools",
    [
      [0, "x", "g", ""],
      [0, "x", "f", ""],
      [0, _, _, A],
    ],
    [`x gf ${A}`],
  ],
  [
    "two tools under one index and no id",
    [
      [0, _, "f", ""],
      [0, _, "g", B],
    ],
    ["noid00000 f ", `noid00001 g ${B}`],
  ],
  ["a name that never comes", [[0, "x", "", A]], [`x  ${A}`]],
  [
    "a call that is sent again whole",
    [
      [0, "x", "f", '{"a"'],
      [0, _, _, ":1}"],
      [0, "x", "f", A],
    ],
    [`x f ${A}`],
  ],
  [
    "text that parses before it ends",
    [
      [0, "x", "f", "{}"],
      [0, "x", "f", A],
    ],
    [`x f {}${A}`],
  ],
  [
    "a cut-off call before another",
    [
      [0, "x", "f", '{"a":"'],
      [0, "y", "g", B],
    ],
    ['x f {"a":"', `y g ${B}`],
  ],
])("a stream with %s gives the calls that were meant", async (_quirk, fragments, expected) => {
  const { calls, finish, deltas } = await stream(fragments);
  expect(calls.map((call) => `${call.id} ${call.name} ${call.arguments as string}`)).toEqual(expected);
  expect(finish).toBe("stop");
  const heard = calls.map((_call, index) =>
    deltas.flatMap((delta) => (delta.type === "arguments" && delta.index === index ? delta.text : [])).join(""),
  );
  expect(heard).toEqual(calls.map((call) => call.arguments));
});

test.each(["abort", "length", "model_length", "error", "insufficient_system_resource"])(
  "a stream that ends with %s is cut off, even if its text parses",
  async (reason) => {
    expect(
      await stream(
        [
          [0, "x", "f", A],
          [1, "y", "g", ""],
        ],
        reason,
      ),
    ).toMatchObject({ finish: "truncated", calls: [{ truncated: true }, { truncated: true }] });
  },
);

test.each(["length", "content_filter"])("a closing stop does not undo the finish reason %s", async (reason) => {
  async function* chunks(): AsyncGenerator<object> {
    yield { choices: [{ delta: { tool_calls: [{ id: "x", function: { name: "f" } }] }, finish_reason: reason }] };
    yield { choices: [{ delta: {}, finish_reason: "stop" }] };
  }
  const client = { chat: { completions: { create: async () => chunks() } } };
  const reply = await openaiChatModel(client, { model: "m", stream: true }).generate({
    system: "",
    messages: [],
    tools,
  });
  expect(reply.calls).toMatchObject([{ name: "f", truncated: true }]);
});
