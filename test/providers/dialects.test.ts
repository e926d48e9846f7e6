import { Ajv2020 } from "ajv/dist/2020.js";
import fc from "fast-check";
import { type JsonSchema, SetupError, tool, toolbox, type ToolSpec } from "toolhaft";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { schemaFaults } from "../support/provider-server-schemas.js";
import { DIALECTS, filledIn, FORMATS, object, rulesFor, type SentTool, specOf, valueOf, wireOf } from "./formats.js";

const ajv = new Ajv2020({ strict: false, validateFormats: false, validateSchema: false, code: { optimize: false } });
const text = { type: "string" };
const tree = { ...object({ name: text, children: { type: "array", items: { $ref: "#/$defs/Tree" } } }) };

const SAMPLES: [string, JsonSchema, object[]][] = [
  ["a map", object({ env: { type: "object", additionalProperties: text } }), [{ env: { A: "1" } }]],
  ["a free-form object", object({ data: { type: "object" } }), [{ data: { a: [1] } }]],
  [
    "a map by pattern",
    object({ m: { type: "object", patternProperties: { "^x": text }, additionalProperties: false } }),
    [{ m: { x1: "a" } }],
  ],
  [
    "a key that only a condition declares",
    {
      ...object({ kind: text }),
      if: object({ kind: { const: "card" } }),
      else: object({ iban: text }),
      unevaluatedProperties: false,
    },
    [{ kind: "bank", iban: "x" }],
  ],
  ["a list of anything", object({ list: { type: "array" } }), [{ list: [1, "a", {}] }]],
  [
    "a tuple",
    object({ at: { type: "array", prefixItems: [text, { type: "number" }], items: false } }),
    [{ at: ["a", 1] }],
  ],
  [
    "a draft-07 tuple",
    object({ at: { type: "array", items: [text], additionalItems: { type: "boolean" } } }),
    [{ at: ["a", true] }],
  ],
  [
    "a recursion",
    { ...object({ top: { $ref: "#/$defs/Tree", description: "The top." } }), $defs: { Tree: tree } },
    [{ top: { name: "a", children: [{ name: "b", children: [{ name: "c", children: [] }] }] } }],
  ],
  [
    "a recursive root",
    object({ name: text, next: { $ref: "#" } }, ["name"]),
    [{ name: "a", next: { name: "b", next: { name: "c" } } }],
  ],
  [
    "a reference to a property",
    object({ from: object({ city: text }), to: { $ref: "#/properties/from" } }),
    [{ from: { city: "a" }, to: { city: "b" } }],
  ],
  [
    "a union at the root",
    {
      type: "object",
      oneOf: [object({ kind: { const: "a" }, x: text }), object({ kind: { const: "b" }, y: { type: "integer" } })],
    },
    [
      { kind: "a", x: "" },
      { kind: "b", y: 1 },
    ],
  ],
  [
    "an intersection",
    object({ both: { allOf: [object({ a: text }), object({ b: text }, [])] } }),
    [{ both: { a: "", b: "" } }, { both: { a: "" } }],
  ],
  [
    "properties beside a union",
    object({
      pay: { ...object({ sum: { type: "number" } }), anyOf: [object({ card: text }), object({ iban: text })] },
    }),
    [{ pay: { sum: 1, iban: "x" } }],
  ],
  [
    "one of two fields",
    { ...object({ id: text, email: text }, []), anyOf: [{ required: ["id"] }, { required: ["email"] }] },
    [{ id: "1" }, { email: "e" }],
  ],
  [
    "OpenAPI's nullable",
    object({ level: { type: "string", enum: ["low"], nullable: true } }, []),
    [{ level: null }, { level: "low" }, {}],
  ],
  [
    "values of mixed types",
    object({ flag: { enum: [true, "auto", 3] }, on: { const: true } }),
    [{ flag: true, on: true }],
  ],
  [
    "awkward constraints",
    object({
      code: { type: "string", pattern: "^(?!x)\\d+\\b", format: "uri", maxLength: 5000 },
      n: { type: "number", minimum: 0, exclusiveMinimum: true },
    }),
    [{ code: "12", n: 1 }],
  ],
];

describe.each(DIALECTS)("the dialect %s", (rules, format, options) => {
  function roundTrip(schema: JsonSchema, inputs: object[]): void {
    const wire = wireOf(format, [specOf(schema)], options);
    const sent = wire.tools[0] as SentTool;
    expect(schemaFaults(sent.schema, rulesFor(rules, sent))).toEqual([]);
    const accepts = ajv.compile(sent.schema);
    for (const input of inputs) {
      const written = rulesFor(rules, sent) === "openai-strict" ? filledIn(input, sent.schema) : input;
      expect(accepts(written), JSON.stringify(accepts.errors)).toBe(true);
      expect(valueOf(wire.calls({ calls: [{ name: "probe", arguments: written as object }] })[0])).toEqual(input);
    }
  }

  test.each(SAMPLES)("keeps the rules and every input of %s", (_name, schema, inputs) => roundTrip(schema, inputs));

  test("keeps the rules and the inputs of generated schemas", () => {
    type Pair = [schema: JsonSchema, value: unknown];
    const { record } = fc.letrec<{ any: Pair; record: Pair }>((tie) => ({
      any: fc.oneof(
        { maxDepth: 3 },
        fc.constantFrom<Pair>(
          [{ ...text, minLength: 1 }, "null"],
          [{ type: "integer", maximum: 9 }, 4],
          [{ const: 1 }, 1],
          [{ type: ["string", "null"] }, null],
        ),
        tie("record"),
        tie("any").map(([items, value]): Pair => [{ type: "array", items, uniqueItems: true }, [value]]),
        tie("any").map(([schema, value]): Pair => [{ oneOf: [schema, { type: "boolean" }] }, value]),
        tie("any").map(([schema, value]): Pair => [{ allOf: [schema, { title: "T" }] }, value]),
      ),
      record: fc
        .array(fc.tuple(tie("any"), fc.constantFrom("required", "given", "absent")), { minLength: 1, maxLength: 3 })
        .map((fields): Pair => {
          const named = fields.map(([[schema, value], use], index) => ({ name: `f${index}`, schema, value, use }));
          const required = named.filter(({ use }) => use === "required").map(({ name }) => name);
          const given = named.filter(({ use }) => use !== "absent").map(({ name, value }) => [name, value]);
          return [
            object(Object.fromEntries(named.map(({ name, schema }) => [name, schema])), required),
            Object.fromEntries(given),
          ];
        }),
    }));
    fc.assert(
      fc.property(record, ([schema, value]) => roundTrip(schema, [value as object])),
      { seed: 7, numRuns: 40 },
    );
  });
});

test.each(FORMATS)("%s sends a simple schema as it is, with no notes, and works on it once", (format) => {
  const spec = specOf(object({ city: text, days: { type: "integer", minimum: 1 } }, ["city"]));
  const [first, second] = [wireOf(format, [spec]), wireOf(format, [spec])];
  expect(first.tools).toEqual([{ name: "probe", description: "Probes.", strict: false, schema: spec.inputSchema }]);
  expect(first.notes).toEqual([]);
  expect(second.tools[0]?.schema).toBe(first.tools[0]?.schema);
});

test("a constraint that cannot be sent moves into the description and is still enforced", async () => {
  const input = z.object({ seats: z.int().min(1).describe("How many.") });
  const box = toolbox([tool({ name: "book", description: "Books.", input, execute: () => "done" })]);
  const wire = wireOf("anthropic", box.specs(), { strict: true });
  expect(wire.tools[0]?.schema.properties).toEqual({
    seats: { type: "integer", description: "How many. (minimum: 1)" },
  });
  expect(wire.notes).toContainEqual({
    tool: "book",
    path: "/properties/seats",
    message: '"minimum" moved into the description.',
  });
  const results = await box.executeAll(wire.calls({ calls: [{ name: "book", arguments: { seats: 0 } }] }));
  expect(results).toMatchObject([{ error: { code: "invalid_arguments" } }]);
});

test("the alternatives of a union at the root are told in the tool's description", () => {
  const schema = {
    type: "object",
    oneOf: [object({ kind: { const: "a" }, x: text }), object({ kind: { const: "b" }, y: text }, ["kind"])],
  };
  expect(wireOf("chat", [specOf(schema)]).tools[0]?.description).toBe(
    'Probes. (send one of these sets of arguments: { kind: "a", x } or { kind: "b", y? })',
  );
});

test("a free-form object stays open on a server that closes objects by default", () => {
  const [sent] = wireOf("chat", [specOf(object({ data: { type: "object" } }))], { dialect: "plain" }).tools;
  expect(sent?.schema.properties?.data).toEqual({ type: "object", additionalProperties: true });
});

describe("strict mode", () => {
  const nested = (levels: number): JsonSchema => object({ inner: levels > 1 ? nested(levels - 1) : text });
  const fields = (count: number, schema: object): Record<string, object> =>
    Object.fromEntries(Array.from({ length: count }, (_, n) => [`f${n}`, schema]));
  const words = (count: number, length: number): JsonSchema =>
    object({ word: { enum: Array.from({ length: count }, (_, n) => String(n).padEnd(length, "x")) } });

  test("names the tool and path of a map when it is demanded, and falls back with a note on auto", () => {
    const specs = [specOf(object({ env: { type: "object", additionalProperties: text } }))];
    expect(() => wireOf("chat", specs, { strict: true })).toThrow(/"probe".*\/properties\/env.*map.*"auto"/);
    const wire = wireOf("chat", specs, { strict: "auto" });
    expect(wire.tools[0]?.strict).toBe(false);
    expect(wire.notes).toMatchObject([{ tool: "probe", path: "/properties/env" }]);
  });

  test.each([
    ["levels", nested(10), nested(11)],
    ["properties", object(fields(5000, text)), object(fields(5001, text))],
    ["enum values", words(1000, 4), words(1001, 4)],
    ["characters of a long enum", words(300, 50), words(300, 51)],
    ["characters", words(100, 1199), words(100, 1200)],
  ])("keeps OpenAI's limit on %s", (_limit, within, beyond) => {
    const { tools } = wireOf("chat", [specOf(within, "within"), specOf(beyond, "beyond")], { strict: "auto" });
    expect(tools.map(({ strict }) => strict)).toEqual([true, false]);
  });

  test.each([
    ["strict tools", object({ a: text }), 20],
    ["optional parameters", object(fields(5, text), []), 4],
    ["union type", object(fields(3, { type: ["string", "null"] })), 5],
  ])("shares Anthropic's budget of %s over the request", (budget, schema, fitting) => {
    const specs = Array.from({ length: 22 }, (_, n) => specOf(schema, `t${n}`));
    const { tools } = wireOf("anthropic", specs, { strict: "auto" });
    expect(tools.map(({ strict }) => strict)).toEqual(specs.map((_, n) => n < fitting));
    expect(() => wireOf("anthropic", specs, { strict: true })).toThrow(budget);
  });

  test("can be set for one tool through its extras", () => {
    const specs = [{ ...specOf(object({}), "a"), extras: { openai: { strict: true } } }, specOf(object({}), "b")];
    expect(wireOf("responses", specs).tools.map(({ strict }) => strict)).toEqual([true, false]);
  });
});

test.each(FORMATS)("%s names the tool and path of a schema that cannot be sent", (format) => {
  const broken = (property: object): ToolSpec[] => [
    { name: "odd", description: "", inputSchema: { type: "object", properties: { a: property } } },
  ];
  expect(() => wireOf(format, broken({ $ref: "other.json" }), { strict: "auto" })).toThrow(
    /"odd".*\/properties\/a.*other\.json/,
  );
  expect(() => wireOf(format, broken({ type: "dict" }))).toThrow(SetupError);
});

test("references that double at every level are kept, or refused where they must be written out", () => {
  const level = (n: number): JsonSchema =>
    n === 40 ? text : object({ a: { $ref: `#/$defs/L${n + 1}` }, b: { $ref: `#/$defs/L${n + 1}` } });
  const specs = [
    specOf({ ...level(0), $defs: Object.fromEntries(Array.from({ length: 41 }, (_, n) => [`L${n}`, level(n)])) }),
  ];
  for (const format of FORMATS)
    expect(JSON.stringify(wireOf(format, specs, { strict: "auto" }).tools).length).toBeLessThan(10_000);
  expect(() => wireOf("chat", specs, { dialect: "plain" })).toThrow(/"probe".*parts once its references/);
});

test.each([
  ["chat", 128],
  ["gemini", 512],
] as const)("too many tools for %s points to tool search", (format, limit) => {
  const base = specOf(object({}));
  const specs = Array.from({ length: limit + 1 }, (_, n) => ({ ...base, name: `t${n}` }));
  expect(wireOf(format, specs.slice(1)).tools).toHaveLength(limit);
  expect(() => wireOf(format, specs)).toThrow(/tool search/);
  expect(wireOf(format, specs, { maxTools: 1000 }).tools).toHaveLength(limit + 1);
});

test.each([
  ["gemini", {}],
  ["chat", { dialect: "plain" }],
] as const)("%s %o declares every required name", (format, options) => {
  const spec = specOf(object({ free: { type: "object", required: ["id"] } }, ["free", "other"]));
  const { properties } = wireOf(format, [spec], options).tools[0]?.schema ?? {};
  expect(properties).toEqual({
    free: { type: "object", required: ["id"], properties: { id: {} }, additionalProperties: true },
    other: {},
  });
});

test.each(DIALECTS)("%s is sent no empty list of values or schemas", (_rules, format, options) => {
  const spec = specOf(object({ a: { ...text, enum: [] }, b: { anyOf: [] }, c: { ...text, allOf: [] } }, ["c"]));
  const { schema = {} } = wireOf(format, [spec], options).tools[0] ?? {};
  expect(JSON.stringify(schema)).not.toContain("[]");
  expect(ajv.validate(schema, { c: "x" })).toBe(true);
});
