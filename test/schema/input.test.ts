import { execFileSync } from "node:child_process";
import { toStandardJsonSchema } from "@valibot/to-json-schema";
import { type } from "arktype";
import { SetupError, tool, toolbox } from "toolhaft";
import type { JsonSchema } from "toolhaft";
import * as v from "valibot";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import * as mini from "zod/mini";
import { z as z3 } from "zod/v3";
import { closed, send, sender } from "../arguments/send.js";

const shown = (input: unknown): JsonSchema =>
  tool({ name: "probe", description: "A probe.", input: input as JsonSchema, execute: () => 1 }).spec.inputSchema;

describe("a schema that cannot be used", () => {
  const circle: Record<string, unknown> = {};
  circle.items = circle;

  test.each<[unknown, string]>([
    [z3.object({}), "zod-to-json-schema"],
    [mini.object({}), "z.toJSONSchema"],
    [v.object({}), "@valibot/to-json-schema"],
    [z.object({ at: z.date() }), "pass `jsonSchema`"],
    [{ id: z.string() }, "z.object()"],
    ["string", "a JSON Schema object"],
    [circle, "$ref for a cycle"],
    [closed({ a: "dict" }), '/properties/a/type: change "dict"'],
    [{ properties: { a: "string" } }, "/properties/a: write a schema"],
    [{ required: "a" }, "/required"],
    [closed({ a: { enum: "x" } }), "/properties/a/enum"],
    [closed({ a: { maximum: "5" } }), "/properties/a/maximum"],
    [closed({ a: { pattern: "(?P<x>a)" } }), "/properties/a/pattern"],
    [closed({ a: { $ref: "#/$defs/gone" } }), "/properties/a/$ref"],
    [closed({ a: { $ref: "#/%ff" } }), "/properties/a/$ref"],
    [closed({ a: { $ref: "other.json" } }), "/properties/a/$ref"],
    [{ anyOf: [{ $ref: "#" }] }, "leads back"],
    [{ ...closed({ a: { $ref: "#/components/a" } }), components: { a: { type: "int" } } }, "/components/a/type"],
  ])("is refused at definition, with its fix (%#)", (input, fix) => {
    expect(() => shown(input)).toThrow(SetupError);
    expect(() => shown(input)).toThrow('Tool "probe"');
    expect(() => shown(input)).toThrow(fix);
  });
});

describe("plain JSON Schema", () => {
  test.each<[string, object, unknown, unknown]>([
    ["OpenAPI's nullable", { type: "string", enum: ["a"], nullable: true }, null, "b"],
    ["draft 4's exclusive bound", { type: "number", minimum: 0, exclusiveMinimum: true }, 1, 0],
    ["a pattern outside Unicode mode", { type: "string", pattern: "^a\\_b$" }, "a_b", "ab"],
    ["null for a keyword", { type: "integer", enum: null, maximum: null, required: true }, 1, 1.5],
    [
      "data that looks like a bad schema",
      { enum: [{ type: "dict" }], default: { $ref: "gone" } },
      { type: "dict" },
      {},
    ],
    ["a format", { type: "string", format: "date" }, "2026-02-28", "tomorrow"],
    ["a condition", { if: { minimum: 10 }, else: { multipleOf: 2 } }, 11, 3],
    ["a field named like a method", closed({ "toString?": "string" }), {}, { toString: [] }],
  ])("%s is honoured", async (_name, schema, valid, invalid) => {
    const probe = sender(closed({ "x?": schema }));
    expect(await probe({ x: valid })).toEqual({ ran: { x: valid }, repairs: [] });
    expect(Object.keys((await probe({ x: invalid })).issues ?? {})).toEqual([expect.stringMatching(/^\/x/)]);
  });

  test("a default only describes, and so does a format under draft 2020-12", async () => {
    const schema = {
      $schema: "https://json-schema.org/draft/2020-12/schema",
      ...closed({ day: { format: "date" }, "n?": { default: 1 } }),
    };
    expect((await send(schema, { day: "tomorrow" })).ran).toEqual({ day: "tomorrow" });
    expect(shown(schema)).toEqual(schema);
  });

  test("a later change to the host's object changes nothing", async () => {
    const schema = { type: "object", required: ["a"] };
    const probe = sender(schema);
    schema.required.pop();
    expect((await probe({})).issues).toHaveProperty(["/a"]);
  });
});

describe("a single value", () => {
  test.each([z.int(), type("number.integer"), toStandardJsonSchema(v.number()), { type: "integer" }])(
    "is shown as { input } and unwrapped (%#)",
    async (input) => {
      expect(shown(input)).toMatchObject({ type: "object", properties: { input: {} }, required: ["input"] });
      expect(await send(input, { input: "4" })).toEqual({ ran: 4, repairs: ["quoted_value /input"] });
      expect((await send(input, {})).issues).toHaveProperty(["/input"]);
      expect((await send(input, "4")).code).toBe("invalid_arguments");
    },
  );

  test("keeps its references", async () => {
    const tree = {
      type: "array",
      items: { anyOf: [{ $ref: "#" }, { $ref: "#/$defs/leaf" }] },
      $defs: { leaf: { type: "integer" } },
    };
    for (const schema of [tree, { $id: "urn:example:tree", ...tree }])
      expect((await send(schema, { input: [1, [["2"]]] })).ran).toEqual([1, [[2]]]);
  });

  test("is passed bare to invoke, and a string is never parsed", async () => {
    const echo = tool({ name: "echo", description: "Echoes.", input: z.string(), execute: (text) => text });
    expect(await echo.invoke('{"input":"a"}')).toBe('{"input":"a"}');
    expect(await echo.invoke({ input: "a" } as never)).toBe("a");
    const mixed = tool({
      name: "mixed",
      description: "Echoes.",
      input: z.union([z.string(), z.object({ input: z.string() })]),
      execute: (value) => value,
    });
    expect(await mixed.invoke({ input: "a" })).toEqual({ input: "a" });
  });
});

test("a named object schema shows its fields at the root", () => {
  expect(shown(z.object({ a: z.string() }).meta({ id: "Named" }))).toMatchObject({
    type: "object",
    properties: { a: { type: "string" } },
  });
});

test("Valibot steps that JSON Schema cannot express still apply", async () => {
  const probe = sender(
    toStandardJsonSchema(
      v.object({
        name: v.pipe(
          v.string(),
          v.trim(),
          v.check((name) => name !== "root", "reserved"),
        ),
      }),
    ),
  );
  expect((await probe({ name: " ada " })).ran).toEqual({ name: "ada" });
  expect((await probe({ name: "root" })).issues).toEqual({ "/name": "reserved" });
});

test("middleware holds the JSON from before defaults, transforms and the function's changes", async () => {
  const change = (value: unknown): unknown => Object.assign(value as object, { changed: true });
  for (const input of [
    z.object({ q: z.preprocess(change, z.any()), n: z.int().default(1) }),
    type({ q: type("object").pipe(change), n: "number = 1" }),
    { type: "object" },
  ]) {
    const seen: unknown[] = [];
    const probe = tool({ name: "probe", description: "A probe.", input: input as JsonSchema, execute: change });
    const box = toolbox([probe], { middleware: [(call, next) => (seen.push(call.input), next(call))] });
    expect((await box.execute({ id: "1", name: "probe", arguments: '{"q":{}}' })).status).toBe("ok");
    expect(seen).toEqual([{ q: {} }]);
  }
});

test("in a fresh process that forbids code generation, calls keep their order while code loads", () => {
  const program = `
    import { tool, toolbox } from "toolhaft";
    import { z } from "zod";
    const order = [];
    const common = { description: "Notes.", lock: () => "one", execute: ({ n }) => order.push(n) };
    const schema = { allOf: [{ properties: { n: { type: "integer" } } }], unevaluatedProperties: false };
    const zod = tool({ ...common, name: "zod", input: z.object({ n: z.int() }) });
    const box = toolbox([zod, tool({ ...common, name: "plain", input: schema })]);
    const calls = [["zod", { n: "1" }], ["zod", { n: 2 }], ["plain", { n: 3 }], ["plain", { n: 0, x: 1 }]];
    calls.push(["plain", { n: "4" }], ["zod", { n: 5 }]);
    await box.executeAll(calls.map(([name, sent], id) => ({ id: String(id), name, arguments: sent })));
    console.log(order.join());`;
  const flags = ["--disallow-code-generation-from-strings", "--input-type=module", "--eval", program];
  expect(execFileSync(process.execPath, flags, { encoding: "utf8" })).toBe("1,2,3,4,5\n");
});
