import type { CallToolResult } from "@modelcontextprotocol/client";
import { isRecord, type JsonSchema } from "../../../protocol/json.js";
import { followPointer, memberAt, type SchemaNode } from "../../../schema/subschemas.js";

/** A result's structured value, in the form that the tool's output schema asks for. Undefined if it has none. */
export function structuredValue(
  { structuredContent, content }: CallToolResult,
  schema: JsonSchema | undefined,
): unknown {
  if (!schema) return structuredContent;
  const texts = content
    .map((block) => (block.type === "resource" ? block.resource : block))
    .flatMap((holder) => ("text" in holder ? holder.text : []));
  // Many servers declare a schema, and then send the JSON only as text.
  const written = (): unknown => texts.map(parsed).find((value) => value !== undefined && fitsKind(value, schema));
  const isEmpty =
    structuredContent == null || (isRecord(structuredContent) && Object.keys(structuredContent).length === 0);
  const value = isEmpty ? (written() ?? structuredContent) : structuredContent;
  return value === undefined ? structuredContent : withoutStrayNulls(value, [schema], schema);
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Text such as "42" is the value itself where a string is asked for, and a remark where an object is. */
function fitsKind(value: unknown, { type }: JsonSchema): boolean {
  return type === "object" ? isRecord(value) : type !== "string";
}

/** Many languages write null for an optional field that is not set. Such a field is dropped, unless it allows null. */
function withoutStrayNulls(value: unknown, schemas: readonly unknown[], root: JsonSchema): unknown {
  if (typeof value !== "object" || value === null) return value;
  const nodes = alternativesOf(schemas, root);
  if (nodes.length === 0) return value;
  if (Array.isArray(value)) {
    const itemAt = (index: number): unknown[] => nodes.map((node) => memberAt(node.prefixItems, [index]) ?? node.items);
    return value.map((item, index) => withoutStrayNulls(item, itemAt(index), root));
  }
  const members = Object.entries(value).flatMap(([name, member]) => {
    const declared = nodes.map((node) => memberAt(node.properties, [name]) ?? node.additionalProperties);
    return member === null && refusesNull(alternativesOf(declared, root))
      ? []
      : [[name, withoutStrayNulls(member, declared, root)]];
  });
  return Object.fromEntries(members);
}

/** These schemas, and all that they bring in by reference or combination. */
function alternativesOf(schemas: readonly unknown[], root: JsonSchema): SchemaNode[] {
  const nodes = new Set(schemas.filter(isRecord));
  for (const { $ref, allOf, anyOf, oneOf } of nodes) {
    for (const node of [followPointer(root, $ref), allOf, anyOf, oneOf].flat()) if (isRecord(node)) nodes.add(node);
  }
  return [...nodes];
}

function refusesNull(nodes: readonly SchemaNode[]): boolean {
  const allowed = nodes.flatMap(
    ({ type, enum: values, const: only }) => values ?? (only === undefined ? type : [only]) ?? [],
  );
  return allowed.length > 0 && !allowed.some((each) => each === null || each === "null");
}
