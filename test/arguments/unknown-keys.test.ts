import { toStandardJsonSchema as described } from "@valibot/to-json-schema";
import { type } from "arktype";
import * as v from "valibot";
import { expect, test } from "vitest";
import { z } from "zod";
import { zodToJsonSchema } from "zod-to-json-schema";
import { z as z3 } from "zod/v3";
import { closed, send } from "./send.js";

const [all, older] = [
  z.object({ table: z.string() }),
  z.object({ table: z.string(), days: z.int().refine((days) => days > 0) }),
];
const sent = { table: "logs", days: 30 };
const stripping = z3.object({ table: z3.string() });
const passing = stripping.passthrough();

test.each<[string, unknown, unknown, string, object?]>([
  ["a tool without input", undefined, { days: 30 }, "/days"],
  ["a single value's wrapper", z.string(), { input: "logs", days: 30 }, "/days"],
  ["a union whose narrower branch is first", z.union([all, older]), sent, "/days"],
  ["a union that falls back on a wrong type", z.union([older, all]), { ...sent, days: "old" }, "/days"],
  ["a union that falls back on a refinement", z.union([older, all]), { ...sent, days: -1 }, "/days"],
  ["a union behind a transform", z.union([all, older]).transform((query) => ({ query })), sent, "/days"],
  [
    "a union of objects that differ further down",
    z.union([z.object({ q: all }), z.object({ q: older })]),
    { q: sent },
    "/q/days",
  ],
  ["a union whose loose branch is not taken", z.union([all, all.loose()]), sent, "/days"],
  ["a transform that writes the same key", all.transform((query) => ({ ...query, days: 0 })), sent, "/days"],
  ["a pipe from anything", z.object({ q: z.unknown().pipe(all) }), { q: sent }, "/q/days"],
  ["an object in a record", z.record(z.string(), all), { q: sent }, "/q/days"],
  ["an intersection", z.intersection(all, z.object({ dry: z.boolean().optional() })), sent, "/days"],
  ["a fallback value", z.object({ q: all.catch({ table: "" }) }), { q: sent }, "/q/days"],
  ["an async schema", all.refine(() => Promise.resolve(true)), sent, "/days"],
  ["a record and __proto__", z.record(z.string(), z.int()), '{"__proto__":1}', "/__proto__"],
  ["Zod 3 described as open", stripping, sent, "/days", { type: "object" }],
  [
    "Zod 3 described with a field that it lacks",
    stripping,
    sent,
    "/days",
    closed({ table: "string", days: "integer" }),
  ],
  [
    "a Valibot union",
    described(v.union([v.object({ table: v.string() }), v.object({ table: v.string(), days: v.number() })])),
    sent,
    "/days",
  ],
  ["a Valibot record and constructor", described(v.record(v.string(), v.number())), { constructor: 1 }, "/constructor"],
  ["a Valibot tuple", described(v.object({ at: v.tuple([v.number()]) })), { at: [1, 2] }, "/at/1"],
  ["ArkType, which keeps the key unread", type({ table: "string" }), sent, "/days"],
  ["an ArkType union with keys of two branches", type({ table: "string" }).or({ days: "number" }), sent, "/"],
  ["ArkType told to delete", type({ "+": "delete", table: "string" }), sent, "/days"],
])("a key is not lost under %s", async (_name, input, value, path, jsonSchema) => {
  const outcome = await send(input, value, { jsonSchema });
  expect(outcome).not.toHaveProperty("ran");
  expect(Object.keys(outcome.issues ?? {})).toEqual([expect.stringContaining(path)]);
});

const many = Object.fromEntries(Array.from({ length: 200 }, (_, index) => [`key${index}`, index]));

test.each<[string, unknown, unknown, unknown, object?]>([
  ["open JSON Schema", { type: "object", properties: { table: { type: "string" } } }, sent, sent],
  ["a loose Zod object", all.loose(), sent, sent],
  ["a catchall", all.catchall(z.int()), { ...sent, days: "30" }, sent],
  ["a union's loose branch", z.union([z.object({ id: z.int() }), all.loose()]), sent, sent],
  ["a union whose wider branch is first", z.union([older, all]), sent, sent],
  ["a union of strict objects", z.union([all.strict(), older.strict()]).transform((query) => [query]), sent, [sent]],
  [
    "a transform that renames",
    older.transform(({ table, days }) => ({ from: table, age: days })),
    sent,
    { from: "logs", age: 30 },
  ],
  ["a record that is transformed", z.record(z.string(), z.unknown()).transform(Object.keys), sent, ["table", "days"]],
  [
    "anything that is handed on",
    z.object({ q: z.any().transform((body: unknown) => ({ body })) }),
    { q: sent },
    { q: { body: sent } },
  ],
  ["Zod 3's passthrough", passing, sent, sent, zodToJsonSchema(passing)],
  [
    "a loose Valibot object",
    described(v.looseObject({ table: v.string() })),
    { ...sent, table: 1 },
    { ...sent, table: "1" },
  ],
  [
    "a loose Valibot object with many keys",
    described(v.looseObject({ table: v.string() })),
    { ...many, table: 1 },
    { ...many, table: "1" },
  ],
  ["an ArkType index signature", type({ table: "string", "[string]": "unknown" }), sent, sent],
  ["ArkType's object", type({ q: "object" }), { q: sent }, { q: sent }],
])("every key arrives under %s", async (_name, input, value, ran, jsonSchema) => {
  expect((await send(input, value, { jsonSchema })).ran).toEqual(ran);
});

test("an allowed __proto__ key stays a key, through repairs too", async () => {
  const { ran } = await send(
    { type: "object", properties: { n: { type: "integer" } } },
    '{"__proto__":{"admin":true},"n":"1",}',
  );
  expect(Object.getPrototypeOf(ran)).toBe(Object.prototype);
  expect(Object.entries(ran as object)).toEqual([
    ["__proto__", { admin: true }],
    ["n", 1],
  ]);
});

test("unevaluatedProperties refuses a key that no part names as it does any unknown key, and takes the rest", async () => {
  const schema = {
    allOf: [{ properties: { "a.b": { type: "integer" } } }],
    anyOf: [{ properties: { left: {} } }, { patternProperties: { "^x-": {} } }],
    unevaluatedProperties: false,
  };
  expect((await send(schema, { "a.b": "1", left: 1, "x-1": 1 })).ran).toEqual({ "a.b": 1, left: 1, "x-1": 1 });
  expect((await send(schema, { axb: 1 })).issues).toEqual({
    "/axb": expect.stringContaining('nearest is "a.b"') as string,
  });
});

const numbered = z.record(z.number(), z.string());
const lowered = z.record(z.string().trim().toLowerCase(), z.string());

test.each<[unknown, object, string[]]>([
  [numbered, { 1: "a", "1.0": "b" }, ["/input/1.0"]],
  [numbered, { "1.0": "a", "1.00": "b", 2: "c" }, ["/input/1.0", "/input/1.00"]],
  [lowered, { a: "a", " A": "b" }, ["/input/ A"]],
  [lowered.transform((record) => new Map(Object.entries(record))), { A: "a", a: "b" }, ["/input/A"]],
  [v.record(v.pipe(v.string(), v.toLowerCase()), v.string()), { A: "a", a: "b" }, ["/input/A"]],
])("refuses record keys that the library makes one: case %#", async (record, input, paths) => {
  const schema =
    record instanceof z.ZodType ? z.object({ input: record }) : v.object({ input: record as v.GenericSchema });
  const jsonSchema = record instanceof z.ZodType ? undefined : closed({ input: "object" });
  const { code, issues = {} } = await send(schema, { input }, { jsonSchema });
  expect([code, Object.keys(issues)]).toEqual(["invalid_arguments", paths]);
});

test.each<[z.ZodType, object, unknown]>([
  [numbered, { "1.0": "a", 2: "b" }, { 1: "a", 2: "b" }],
  [z.record(z.string(), z.string()), { A: "a", a: "b" }, { A: "a", a: "b" }],
  [z.record(z.string().trim(), z.string()), { " A": "a", a: "b" }, { A: "a", a: "b" }],
  [
    z.record(z.string(), z.string()).transform((record) => ({ names: Object.keys(record) })),
    { A: "a", a: "b" },
    { names: ["A", "a"] },
  ],
])("accepts record keys that stay apart: case %#", async (record, input, kept) => {
  expect((await send(z.object({ input: record }), { input })).ran).toEqual({ input: kept });
});
