import { describe, expect, test } from "vitest";
import { z } from "zod";
import { SHIPMENTS } from "./libraries.js";
import { closed, send, sender } from "./send.js";

const valid = { id: "7", speed: "slow", parcels: [{ grams: 5 }] };

describe.each(SHIPMENTS)("under $library", ({ input, jsonSchema }) => {
  const ship = sender(input, { jsonSchema });

  test("valid input is taken at its word", async () => {
    const sent = { ...valid, id: '{"a":1}', note: "null" };
    expect(await ship(sent)).toEqual({ ran: sent, repairs: [] });
    expect(await ship(JSON.stringify(sent))).toEqual({ ran: sent, repairs: [] });
  });

  test("each failing path is repaired and listed, in text and objects alike", async () => {
    const sent = { id: 7, speed: "EXPRESS", parcels: "[{'grams': '5', 'fragile': None}]", note: null, retries: null };
    const repairs = [
      "number_as_string /id",
      "enum_case /speed",
      "quoted_value /parcels",
      "python_syntax /parcels",
      "quoted_value /parcels/0/grams",
      "null_omitted /parcels/0/fragile",
      "null_omitted /retries",
    ];
    for (const form of [sent, JSON.stringify(sent)])
      expect(await ship(form)).toEqual({ ran: { ...valid, speed: "Express", note: null }, repairs });
    expect((await send(input, sent, { jsonSchema, repair: false })).code).toBe("invalid_arguments");
  });

  test("a large id keeps its digits or is refused", async () => {
    expect(await ship('{"id":12345678901234567891,"speed":"slow","parcels":[]}')).toMatchObject({
      ran: { id: "12345678901234567891" },
      repairs: ["big_integer /id"],
    });
    for (const grams of [
      "9007199254740993",
      '"9007199254740993"',
      "9007199254740993.0",
      "9.007199254740993e15",
      "1e999",
    ]) {
      expect(
        Object.keys((await ship(`{"id":"7","speed":"slow","parcels":[{"grams":${grams}}]}`)).issues ?? {}),
      ).toEqual(["/parcels/0/grams"]);
    }
    expect(Object.keys((await ship({ ...valid, id: 2 ** 60, retries: 2 ** 60 })).issues ?? {})).toEqual([
      "/id",
      "/retries",
    ]);
  });

  test("an unknown key at any depth is refused with the nearest field", async () => {
    const { issues } = await ship({ ...valid, retry: 1, parcels: [{ grams: 5, fragil: true }] });
    expect(issues).toEqual({
      "/retry": expect.stringContaining('nearest is "retries"'),
      "/parcels/0/fragil": expect.stringContaining('nearest is "fragile"'),
    });
    expect((await ship('{"id":"7","speed":"slow","parcels":[],"__proto__":{"retries":9}}')).issues).toHaveProperty([
      "/__proto__",
    ]);
  });

  test("one message has every fault, and none that a repair would mend", async () => {
    expect(
      (await ship({ speed: "fast", parcels: [{ grams: 2.5 }, { grams: "3" }], note: {}, retrys: 1 })).issues,
    ).toEqual({
      "/id": "required, but missing; expected a string",
      "/speed": expect.stringMatching(/^expected one of ("slow", "Express"|"Express", "slow"), got "fast"$/),
      "/parcels/0/grams": "expected an integer, got 2.5",
      "/note": "expected a string or null, got an object",
      "/retrys": expect.stringContaining('nearest is "retries"'),
    });
  });
});

const field = (schema: unknown, text: string): ReturnType<typeof send> => send(closed({ x: schema }), `{"x":${text}}`);
const either = (...anyOf: unknown[]): object => ({
  anyOf: anyOf.map((type) => (typeof type === "string" ? { type } : type)),
});

describe("one value", () => {
  test.each<[unknown, string, unknown]>([
    ["number", '"-1.5e2"', -150],
    ["boolean", '"True"', true],
    [either("integer", "null"), '"None"', null],
    [either("integer", { const: "auto" }), '"4"', 4],
    ["string", "1.50", "1.50"],
    ["string", "-0", "-0"],
    [{ enum: ["1", "2"] }, "2", "2"],
    [either("integer", "string"), "9007199254740993", "9007199254740993"],
    [{}, '{"deep":[9007199254740993]}', { deep: ["9007199254740993"] }],
    ["number", "6.02e23", 6.02e23],
    ["integer", "1e18", 1e18],
    [
      { type: "array", prefixItems: [{ type: "string" }, { type: "integer" }], items: { type: "boolean" } },
      '[1,"1","true"]',
      ["1", 1, true],
    ],
    [{ type: "array", items: [{ type: "string" }], additionalItems: { type: "integer" } }, '[1,"1"]', ["1", 1]],
    [
      { patternProperties: { "^n": { type: "integer" } }, additionalProperties: { type: "string" } },
      '{"n":"1","s":1}',
      { n: 1, s: "1" },
    ],
    [
      { allOf: [{ properties: { a: { type: "integer" } } }, { properties: { b: { type: "boolean" } } }] },
      '{"a":"1","b":"false"}',
      { a: 1, b: false },
    ],
  ])("%j reads %s", async (schema, text, x) => {
    expect((await field(schema, text)).ran).toEqual({ x });
  });

  test.each<[unknown, string]>([
    ...['" 5"', '"5 "', '"+5"', '"05"', '"0x10"', '"2.5"', '"5px"', "true", "[5]", "null"].map(
      (text): [string, string] => ["integer", text],
    ),
    ...['"yes"', '"1"', "1", '"TRUE"'].map((text): [string, string] => ["boolean", text]),
    ["number", "9007199254740993"],
    ["string", "true"],
    [{ type: "array" }, '"5"'],
    [{ type: "integer", maximum: 3 }, '"4"'],
    [either({ type: "integer", minimum: 1 }, "string"), "0"],
    [either({ type: "string", minLength: 5 }, "integer"), '"12"'],
    [either({ enum: ["none"] }, "null"), '"None"'],
  ])("%j refuses %s", async (schema, text) => {
    expect(await field(schema, text)).toEqual({
      code: "invalid_arguments",
      message: expect.any(String),
      issues: { "/x": expect.any(String) },
    });
  });

  test("a fraction in object arguments is not made a string, since its last zeros are gone", async () => {
    expect((await send(closed({ version: "string" }), { version: 3.1 })).issues).toHaveProperty(["/version"]);
  });

  test("a repair that leaves the whole invalid is not accepted", async () => {
    expect((await field({ type: "array", items: { type: "integer" }, uniqueItems: true }, '[1,"1"]')).issues).toEqual({
      "/x": "expected no repeated items",
    });
  });

  test("a null that is left out lets the default apply", async () => {
    expect((await send(z.object({ limit: z.int().default(10) }), { limit: null })).ran).toEqual({ limit: 10 });
  });

  test("what a library accepts of its own accord is not repaired, even beside a fault", async () => {
    const cents = z.preprocess((sent) => (typeof sent === "string" ? Number(sent) * 100 : sent), z.number());
    expect(await send(z.object({ cents, count: z.int() }), { cents: "5", count: "2" })).toEqual({
      ran: { cents: 500, count: 2 },
      repairs: ["quoted_value /count"],
    });
    expect(await send(z.object({ n: z.array(z.coerce.number()) }), { n: Array(80).fill(" 1") })).toEqual({
      ran: { n: Array(80).fill(1) },
      repairs: [],
    });
  });

  test("a library's coercion does not turn a value into another", async () => {
    const coercing = sender(
      z.object({
        force: z.coerce.boolean(),
        days: z.coerce.number().optional(),
        version: z.coerce.string().optional(),
      }),
    );
    expect((await coercing('{"force":"false","days":null,"version":3.10}')).ran).toEqual({
      force: false,
      version: "3.10",
    });
    expect((await coercing({ force: true, days: "9007199254740993" })).issues).toHaveProperty(["/days"]);
  });
});

describe("a condition", () => {
  const when = (mode: string, n: string): object =>
    JSON.parse(`{
    "if": { "properties": { "mode": { "const": "${mode}" } } },
    "then": { "properties": { "n": { "type": "${n}" } }, "required": ["n"] }
  }`) as object;
  const probe = sender({
    properties: { mode: { enum: ["count", "label", "off"] } },
    allOf: [when("count", "integer"), when("label", "string")],
  });

  test("directs repairs by the part that applies", async () => {
    expect((await probe({ mode: "count", n: "1" })).ran).toEqual({ mode: "count", n: 1 });
    expect((await probe({ mode: "label", n: 1 })).ran).toEqual({ mode: "label", n: "1" });
    expect((await probe({ mode: "OFF", n: 1 })).ran).toEqual({ mode: "off", n: 1 });
  });

  test("names the field that it requires", async () => {
    expect((await probe({ mode: "count" })).issues).toEqual({ "/n": "required, but missing; expected an integer" });
  });
});

test("a huge number in object arguments is refused only where it may be an id", async () => {
  expect((await send(closed({ id: either("string", "number") }), { id: 2 ** 60 })).issues).toHaveProperty(["/id"]);
  expect((await send(closed({ mass: "number" }), { mass: 6e24 })).ran).toEqual({ mass: 6e24 });
});

test("a key that no part of a schema evaluates is named", async () => {
  const schema = { anyOf: [{ properties: { day: {} }, required: ["month"] }, {}], unevaluatedProperties: false };
  expect((await send(schema, { day: 1 })).issues).toEqual({ "/day": "unknown field; leave it out" });
});

describe("a union", () => {
  const figure = z.discriminatedUnion("kind", [
    z.object({ kind: z.literal("circle"), radius: z.number() }),
    z.object({ kind: z.literal("box"), side: z.number() }),
  ]);

  test("is repaired behind its tag", async () => {
    expect((await send(z.object({ figure }), { figure: { kind: "Box", side: "2" } })).ran).toEqual({
      figure: { kind: "box", side: 2 },
    });
  });

  test("lists the tags, or the faults of the branch that was meant", async () => {
    expect((await send(figure, { kind: "oval" })).issues).toEqual({
      "/kind": 'expected one of "circle", "box", got "oval"',
    });
    expect((await send(figure, { kind: "box", side: "wide" })).issues).toEqual({
      "/side": 'expected a number, got "wide"',
    });
  });

  test("names the branch that came closest", async () => {
    const { issues } = await field(
      either(closed({ email: "string" }), closed({ street: "string", zip: "integer" })),
      '{"street":"a"}',
    );
    expect(issues).toEqual({ "/x/zip": expect.stringContaining("the closest alternative is { street, zip }") });
  });

  test("is refused when repairs give two readings", async () => {
    const { message } = await field(
      either(closed({ a: "integer", b: "integer" }), closed({ a: "string", b: "string" })),
      '{"a":1,"b":"2"}',
    );
    expect(message).toContain("ambiguous");
  });

  test("never bends an exact tag to reach another branch", async () => {
    const { issues } = await field(
      either(closed({ unit: { const: "mW" }, cell: "string" }), closed({ unit: { const: "MW" } })),
      '{"unit":"mW"}',
    );
    expect(issues).toHaveProperty(["/x/cell"]);
  });

  test("is repaired through references by pointer, anchor and identifier", async () => {
    const $defs = {
      "a/b": { type: "integer" },
      b: { $anchor: "flag", type: "boolean" },
      c: { $id: "urn:example:c", type: "null" },
    };
    const schema = {
      ...closed({
        a: { $ref: "#/$defs/a~1b" },
        "b?": { $ref: "#flag" },
        "c?": { $ref: "urn:example:c" },
        "next?": either({ $ref: "#" }, "null"),
      }),
      $defs,
    };
    expect((await send(schema, { a: "1", next: { a: "2", b: "true", c: "null" } })).ran).toEqual({
      a: 1,
      next: { a: 2, b: true, c: null },
    });
  });
});

test("a library's own message is kept, and quotes at most 80 characters of the value", async () => {
  const code = z.string().refine(() => false, { error: ({ input }) => `${String(input)} is taken` });
  const { issues } = await send(z.object({ code, age: z.int().min(18, "adults only") }), {
    code: "q".repeat(500),
    age: 3,
  });
  expect(issues).toEqual({ "/code": expect.stringMatching(/^"q{1,79}… is taken$/), "/age": "adults only" });
});
