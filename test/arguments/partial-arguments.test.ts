import fc from "fast-check";
import { partialArguments } from "toolhaft";
import { expect, test } from "vitest";

function moments(...pieces: string[]): unknown[] {
  const reader = partialArguments();
  return pieces.map((piece) => structuredClone(reader.push(piece)));
}

test("a string grows, and a number or a key waits until it is whole", () => {
  expect(moments("", '{"bo', 'dy":"Dea', 'r","amount":12', "50", "}")).toEqual([
    {},
    {},
    { body: "Dea" },
    { body: "Dear" },
    { body: "Dear" },
    { body: "Dear", amount: 1250 },
  ]);
});

test("a string in a list appears once, and stays through half an escape", () => {
  expect(moments('{"to":["a', "\\", 'n","', 'b"]}')).toEqual([
    { to: ["a"] },
    { to: ["a"] },
    { to: ["a\n", ""] },
    { to: ["a\n", "b"] },
  ]);
});

test("any split of the text gives the same value, even through a character", () => {
  const objects = fc.dictionary(fc.string(), fc.jsonValue({ stringUnit: "grapheme" }));
  fc.assert(
    fc.property(objects, fc.integer({ min: 1, max: 7 }), (value, size) => {
      const text = JSON.stringify(value);
      const reader = partialArguments();
      for (let at = 0; at < text.length; at += size) reader.push(text.slice(at, at + size));
      expect([reader.state, reader.value]).toEqual(["complete", JSON.parse(text)]);
    }),
    { seed: 3 },
  );
});

test.each([
  ["is not JSON", {}, "oops", { a: [] }],
  ["passes the size limit", { argumentBytes: 10 }, '"long enough"', { a: [] }],
  ["passes the depth limit", { argumentDepth: 2 }, "[".repeat(100_000), { a: [[]] }],
])("it stops, and keeps what it has, at text that %s", (_name, limits, piece, value) => {
  const reader = partialArguments(limits);
  for (const text of ['{"a":[', piece, "1]}"]) reader.push(text);
  expect([reader.state, reader.value]).toEqual(["stopped", value]);
});

test("text that is no object gives no value", () => {
  expect([...moments("[1,"), ...moments('"text')]).toEqual([{}, {}]);
});

test("__proto__ stays a key", () => {
  const reader = partialArguments();
  expect(Object.keys(reader.push('{"__proto__":"a'))).toEqual(["__proto__"]);
  expect(Object.getPrototypeOf(reader.push('","__proto__":{"admin":true}}'))).toBe(Object.prototype);
});
