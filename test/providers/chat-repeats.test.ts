import fc from "fast-check";
import { expect, test } from "vitest";
import { type Fragment, stream } from "./chat-fragments.js";

const _ = undefined;
const A = '{"a":1}';

type Call = { index: number; id: string; name: string; pieces: string[] };

const pieces = ({ index, id, name, pieces: all }: Call, named: boolean): Fragment[] =>
  all.map((text, at) => (at === 0 || named ? [index, id, name, text] : [index, _, _, text]));
const soFar = (call: Call): Call => ({
  ...call,
  pieces: call.pieces.map((_text, at) => call.pieces.slice(0, at + 1).join("")),
});
const respaced = (call: Call): string => JSON.stringify(JSON.parse(call.pieces.join("")), undefined, 1);

/** The ways in which servers send one call more than once. */
const HABITS: Record<string, (call: Call, named: boolean) => Fragment[]> = {
  "all the text so far in each piece": (call, named) => pieces(soFar(call), named),
  "whole again at the end": (call, named) => pieces({ ...call, pieces: [...call.pieces, respaced(call)] }, named),
  "in pieces twice": (call, named) => [...pieces(call, named), ...pieces(call, named)],
  "again at another index": (call, named) => [
    ...pieces(call, named),
    ...pieces({ ...call, index: call.index + 10 }, named),
  ],
  "again without its id": (call, named) => [...pieces(call, named), [call.index + 10, _, call.name, respaced(call)]],
  "announced at one index and sent at another": (call, named) => [
    [call.index + 10, call.id, call.name, ""],
    ...pieces(call, named),
  ],
  "closed by an empty item": (call, named) => [...pieces(call, named), [call.index + 10, call.id, call.name, ""]],
  "closed by an empty object": (call, named) => pieces({ ...call, pieces: [...call.pieces, "{}"] }, named),
  "with a new index for each piece": (call) =>
    call.pieces.map((text, at) => [call.index * 1000 + at, call.id, at ? _ : call.name, text]),
  "with a new index and no id for each piece": (call) =>
    call.pieces.map((text, at) => [call.index * 1000 + at, at ? _ : call.id, at ? _ : call.name, text]),
  "with a new index for all the text so far": (call) =>
    soFar(call).pieces.map((text, at) => [call.index * 1000 + at, call.id, call.name, text]),
  "closed by null": (call, named) => pieces({ ...call, pieces: [...call.pieces, "null"] }, named),
};

const value = fc.constantFrom<unknown>(1, "", "x y", '{"a":', "}", { a: 1 }, { a: { a: 1 } }, [{ a: 1 }, { a: 1 }]);
const drafts = fc.array(
  fc.record({
    name: fc.constantFrom("f", "g"),
    input: fc.dictionary(fc.constantFrom("a", "b"), value, { minKeys: 1, noNullPrototype: true }),
    size: fc.integer({ min: 1, max: 12 }),
  }),
  { minLength: 1, maxLength: 3 },
);

test.each(Object.entries(HABITS))("a call that is sent %s is one call", async (_habit, send) => {
  const property = fc.asyncProperty(drafts, fc.boolean(), async (made, named) => {
    const fragments = made.flatMap(({ name, input, size }, index) => {
      const split = JSON.stringify(input).match(new RegExp(`.{1,${size}}`, "g")) as string[];
      return send({ index, id: `id${index}`, name, pieces: split }, named);
    });
    const { calls, deltas } = await stream(fragments);
    expect(calls.map((call) => [call.id, call.name, JSON.parse(call.arguments as string) as unknown])).toEqual(
      made.map(({ name, input }, index) => [`id${index}`, name, input]),
    );
    const heard: string[] = [];
    for (const delta of deltas)
      if (delta.type === "arguments") heard[delta.index] = (heard[delta.index] ?? "") + delta.text;
    expect(heard.map((text) => JSON.parse(text) as unknown)).toEqual(made.map(({ input }) => input));
  });
  await fc.assert(property, { seed: 7, numRuns: 200 });
});

test.each<[string, Fragment, Fragment]>([
  ["different ids", [0, "x", "f", A], [1, "y", "f", A]],
  ["different ids at one index", [0, "x", "f", A], [0, "y", "f", A]],
  ["different indexes and no ids", [0, _, "f", A], [1, _, "f", A]],
  ["numbers that round alike", [0, "x", "f", '{"a":9007199254740993}'], [1, "x", "f", '{"a":9007199254740992}']],
  ["blanks inside a string", [0, "x", "f", '{"a":"b c"}'], [1, "x", "f", '{"a":"bc"}']],
])("calls that differ only in %s stay two", async (_difference, first, second) => {
  expect((await stream([first, second])).calls.map((call) => call.arguments)).toEqual([first[3], second[3]]);
});

test("a call that comes again with its numbers written another way is one call", async () => {
  const { calls } = await stream([
    [0, "x", "f", '{"a":2.50}'],
    [1, "x", "f", '{"a":2.5}'],
  ]);
  expect(calls).toHaveLength(1);
});

test("calls that all come again without their ids are not doubled", async () => {
  const { calls } = await stream([
    [0, "x", "f", A],
    [1, "y", "f", '{"a":2}'],
    [2, _, "f", A],
    [3, _, "f", '{"a":2}'],
  ]);
  expect(calls.map(({ id }) => id)).toEqual(["x", "y"]);
});

test("two different objects in one call stay joined, and so are refused", async () => {
  const { calls } = await stream([
    [0, "x", "f", A],
    [0, _, _, '{"a":2}'],
  ]);
  expect(calls).toMatchObject([{ arguments: `${A}{"a":2}` }]);
});

test.each([
  null,
  "",
  "null",
  "end",
  "endTurn",
  "eos",
  "eos_token",
  "end_turn",
  "tool_use",
  "function_call",
  "stop_sequence",
  "STOP",
  "TOOL_CALL",
])("a whole call runs when the stream ends with %j", async (reason) => {
  const { finish, calls } = await stream([[0, "x", "f", A]], reason);
  expect({ finish, calls }).toEqual({ finish: "stop", calls: [{ id: "x", name: "f", arguments: A }] });
});

test.each(["", " ", '{"a":1'])("with no stated ending, nothing runs beside the arguments %j", async (text) => {
  for (const reason of [null, "", "stop_sequence"]) {
    const reply = await stream(
      [
        [0, "x", "f", A],
        [1, "y", "g", text],
      ],
      reason,
    );
    expect(reply).toMatchObject({ finish: "truncated", calls: [{ truncated: true }, { truncated: true }] });
  }
});
