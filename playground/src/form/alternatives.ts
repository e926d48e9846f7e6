import { isRecord } from "../../../src/protocol/json.js";
import { followPointer, type SchemaNode } from "../../../src/schema/subschemas.js";

// Unions inside an `allOf` multiply.
const MOST_ALTERNATIVES = 500;

/** A schema as a flat list of alternatives, each with no `$ref`, `allOf`, `anyOf` or `oneOf` at its top. */
export function alternativesOf(schema: unknown, root: unknown, followed: readonly string[] = []): SchemaNode[] {
  if (!isRecord(schema)) return schema === false ? [] : [{}];
  const { $ref, allOf, anyOf, oneOf, ...own } = schema;
  const expand = (part: unknown): SchemaNode[] => alternativesOf(part, root, followed);
  const parts = listOf(allOf).map(expand);
  for (const union of [anyOf, oneOf]) if (Array.isArray(union)) parts.push(union.flatMap(expand));
  // The title of a union would make all of its alternatives look the same.
  if (anyOf ?? oneOf) delete own.title;
  if (typeof $ref === "string") {
    if (followed.includes($ref)) return [];
    const targets = alternativesOf(followPointer(root, $ref), root, [...followed, $ref]);
    parts.push(targets.map((target) => ({ title: $ref.split("/").at(-1), ...target })));
  }
  return parts.reduce(
    (joined, part) => joined.flatMap((left) => part.map((right) => both(left, right))).slice(0, MOST_ALTERNATIVES),
    [own],
  );
}

/** What two schemas ask for together, as far as a form needs to know. */
function both(left: SchemaNode, right: SchemaNode): SchemaNode {
  const properties = new Map(entriesOf(left.properties));
  for (const [name, schema] of entriesOf(right.properties)) {
    properties.set(name, properties.has(name) ? { allOf: [properties.get(name), schema] } : schema);
  }
  return {
    ...right,
    ...left,
    type: common(left.type, right.type),
    enum: common(left.enum, right.enum),
    ...((left.properties ?? right.properties) !== undefined && { properties: Object.fromEntries(properties) }),
    ...((left.required ?? right.required) !== undefined && {
      required: [...listOf(left.required), ...listOf(right.required)],
    }),
  };
}

/** The types or enum members that both sides allow. */
function common(left: unknown, right: unknown): unknown {
  if (left === undefined || right === undefined) return left ?? right;
  const shared = listOf(left).filter((each) => listOf(right).includes(each));
  // "integer" and "number" share no name, and yet have values in common.
  return shared.length > 0 ? shared : left;
}

export function listOf(value: unknown): unknown[] {
  return value === undefined ? [] : [value].flat();
}

export function entriesOf(value: unknown): [string, unknown][] {
  return isRecord(value) ? Object.entries(value) : [];
}
