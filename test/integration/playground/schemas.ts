import fc from "fast-check";

/** A schema, and the values that it allows. */
export type Sample = { schema: object; values: fc.Arbitrary<unknown> };

const NAMES = ["id", "mode", "first name", "a.b", "constructor", "größe", "0"];
const text = fc.constantFrom("hello", " padded ", "two\nlines", '"quoted"', "12.0", "null", "<b>");
const number = fc.constantFrom(0, -1, 42, 0.5, 1e21);

const scalar = fc.constantFrom<Sample>(
  { schema: { type: "string" }, values: text },
  { schema: { type: "string", default: "fallback" }, values: text },
  { schema: { type: "number", default: 7 }, values: number },
  { schema: { type: "integer" }, values: fc.integer() },
  { schema: { type: "boolean", default: false }, values: fc.boolean() },
  {
    schema: { enum: ["staging", "production"], default: "production" },
    values: fc.constantFrom("staging", "production"),
  },
  { schema: { enum: [1, "1", null, "", true] }, values: fc.constantFrom<unknown>(1, "1", null, "", true) },
  { schema: { const: "only" }, values: fc.constant("only") },
  { schema: { type: ["string", "number", "null"] }, values: fc.oneof(text, number, fc.constant(null)) },
  { schema: {}, values: fc.oneof(text, number, fc.constantFrom<unknown>(null, false, [], {}, [1, { deep: "er" }])) },
  {
    schema: { $ref: "#/$defs/link" },
    values: fc.constantFrom({ size: 1 }, { size: 1, next: { size: 2, next: { size: 3 } } }),
  },
);

const $defs = {
  link: {
    type: "object",
    properties: { size: { type: "number" }, next: { $ref: "#/$defs/link" } },
    required: ["size"],
  },
};

type Member = Sample & { name: string; isRequired: boolean };

function objectOf(members: readonly Member[]): Sample {
  const required = members.filter(({ isRequired }) => isRequired).map(({ name }) => name);
  const properties = Object.fromEntries(members.map(({ name, schema }) => [name, schema]));
  const values = Object.fromEntries(members.map((member) => [member.name, member.values]));
  return {
    schema: { type: "object", properties, required },
    values: fc.record(values, { requiredKeys: required, noNullPrototype: true }),
  };
}

function tagged(kind: string, members: readonly Member[]): Sample {
  return objectOf([{ name: "kind", isRequired: true, schema: { const: kind }, values: fc.constant(kind) }, ...members]);
}

function unionOf(keyword: string, ...samples: Sample[]): Sample {
  return {
    schema: { [keyword]: samples.map(({ schema }) => schema) },
    values: fc.oneof(...samples.map(({ values }) => values)),
  };
}

function membersOf(sample: fc.Arbitrary<Sample>): fc.Arbitrary<Member[]> {
  const member = fc
    .tuple(sample, fc.constantFrom(...NAMES), fc.boolean())
    .map(([each, name, isRequired]) => ({ ...each, name, isRequired }));
  return fc.uniqueArray(member, { selector: ({ name }) => name, minLength: 1, maxLength: 4 });
}

function sampleOf(depth: number): fc.Arbitrary<Sample> {
  if (depth === 0) return scalar;
  const inner = sampleOf(depth - 1);
  const members = membersOf(inner);
  return fc.oneof(
    { arbitrary: scalar, weight: 4 },
    members.map(objectOf),
    inner.map((each) => unionOf("anyOf", each, { schema: { type: "null" }, values: fc.constant(null) })),
    inner.map(({ schema, values }) => ({ schema: { allOf: [schema, { description: "Wrapped." }] }, values })),
    fc.tuple(members, members).map(([one, other]) => unionOf("oneOf", tagged("circle", one), tagged("square", other))),
    inner.map(({ schema, values }) => ({
      schema: { type: "array", items: schema },
      values: fc.array(values, { maxLength: 2 }),
    })),
    fc.tuple(inner, inner).map(([first, second]) => ({
      schema: { type: "array", prefixItems: [first.schema, second.schema], items: false },
      values: fc.tuple(first.values, second.values),
    })),
    inner.map(({ schema, values }) => ({
      schema: { type: "object", additionalProperties: schema },
      values: fc.dictionary(fc.constantFrom(...NAMES), values, { maxKeys: 2, noNullPrototype: true }),
    })),
  );
}

/** A tool's whole input. */
export const input: fc.Arbitrary<Sample> = membersOf(sampleOf(2))
  .map(objectOf)
  .map(({ schema, values }) => ({ schema: { ...schema, $defs }, values }));
