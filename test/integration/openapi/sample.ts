import fc from "fast-check";

type Schema = {
  [keyword in "minimum" | "maximum" | "minLength" | "maxLength" | "minItems" | "maxItems"]?: number;
} & {
  $ref?: string;
  $defs?: Record<string, Schema>;
  type?: string | string[];
  const?: unknown;
  enum?: unknown[];
  format?: string;
  pattern?: string;
  contentEncoding?: string;
  anyOf?: Schema[];
  oneOf?: Schema[];
  allOf?: Schema[];
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: Schema | boolean;
};

const FORMATS: Record<string, string> = {
  "date-time": "2024-05-06T07:08:09Z",
  date: "2024-05-06",
  uri: "https://example.com/a?b=c",
  url: "https://example.com/a",
  email: "ada@example.com",
  uuid: "123e4567-e89b-42d3-a456-426614174000",
};

/** A seeded value that is likely to fit a schema. Its strings hold characters that a request must escape. */
export function sampleInput(root: Schema, seed: number): object {
  // The first numbers of neighbouring seeds are much alike.
  const numbers = fc.sample(fc.noBias(fc.nat(9999)), { seed, numRuns: 599 }).slice(100);
  let used = 0;
  const below = (bound: number): number => Math.floor(((numbers[used++ % numbers.length] as number) * bound) / 10_000);
  const pick = <Choice>(choices: readonly Choice[]): Choice => choices[below(choices.length)] as Choice;

  function text({ format = "", pattern, contentEncoding, minLength = 0, maxLength }: Schema): string {
    if (contentEncoding === "base64") return btoa("some bytes");
    if (pattern) return fc.sample(fc.stringMatching(new RegExp(pattern)), { seed: below(9999), numRuns: 1 }).join();
    return FORMATS[format] ?? pick(["plain", "a b", "x&y=z", "café"]).padEnd(minLength, "x").slice(0, maxLength);
  }

  function value(schema: Schema, depth: number): unknown {
    const { $ref, anyOf, oneOf, allOf = [], ...own } = schema;
    const branches = anyOf ?? oneOf;
    const parts = [
      ...allOf,
      ...(branches ? [pick(branches.filter(({ type }) => type !== "null"))] : []),
      ...($ref ? [root.$defs![$ref.slice(8)]!] : []),
    ];
    if (parts.length > 0) return value(parts.reduce(merged, own), depth);
    if ("const" in schema) return schema.const;
    if (schema.enum) return pick(schema.enum.filter((member, _, all) => member !== null || all.length === 1));
    const { properties = {}, required = [], minimum = 1, maximum = minimum + 5, minItems = 1, maxItems = 99 } = schema;
    const implied = schema.properties || schema.required ? "object" : schema.items ? "array" : "string";
    const type = [schema.type ?? implied].flat().find((each) => each !== "null");
    if (type === undefined) return null;
    if (type === "string") return text(schema);
    if (type === "boolean") return pick([true, false]);
    if (type === "integer" || type === "number") return Math.min(maximum, minimum + below(5));
    if (type === "array") {
      const length = Math.min(maxItems, minItems + below(2));
      return Array.from({ length }, () => value(schema.items ?? {}, depth + 1));
    }
    const names = new Set([...required, ...Object.keys(properties).filter(() => depth < 5 && below(3) > 0)]);
    const members = Array.from(names, (name) => [name, value(properties[name] ?? {}, depth + 1)]);
    const { additionalProperties: others } = schema;
    return Object.fromEntries(typeof others === "object" ? [...members, ["key", value(others, depth + 1)]] : members);
  }

  return value(root, 0) as object;
}

function merged(one: Schema, other: Schema): Schema {
  const both = { ...one, ...other };
  if (one.properties && other.properties) both.properties = { ...other.properties, ...one.properties };
  if (one.required && other.required) both.required = [...one.required, ...other.required];
  return both;
}
