import { isRecord } from "../protocol/json.js";
import type { ObjectSchema } from "../protocol/json.js";
import { allNodes, followPointer } from "./subschemas.js";
import type { SchemaNode } from "./subschemas.js";

/** The types that a schema names for the value itself. Empty if it names none. */
export function namedTypes(root: SchemaNode): unknown[] {
  const types: unknown[] = [];
  const nodes = new Set<unknown>([root]);
  for (const node of nodes) {
    if (!isRecord(node)) continue;
    const members = "const" in node ? [node.const] : (node.enum as unknown[] | undefined);
    if (node.type) types.push(...[node.type].flat());
    else if (members) for (const member of members) types.push(isRecord(member) ? "object" : "value");
    else if (node.properties) types.push("object");
    else if (node.items) types.push("array");
    else
      for (const next of [followPointer(root, node.$ref), node.anyOf, node.oneOf, node.allOf].flat()) nodes.add(next);
  }
  return types;
}

/** Shows a schema of one value as `{ input }`, with its references still pointing at the same places. */
export function wrapSingleValue(schema: SchemaNode): ObjectSchema {
  const input = structuredClone(schema);
  const hoisted: SchemaNode = {};
  // Under an `$id`, references are relative to the schema wherever it stands.
  if (!input.$id) {
    for (const node of allNodes(input).keys()) {
      if (typeof node.$ref === "string")
        node.$ref = node.$ref.replace(/^#(?=$|\/(?!\$defs\/|definitions\/))/, "#/properties/input");
    }
    for (const keyword of ["$schema", "$defs", "definitions"]) {
      if (keyword in input) hoisted[keyword] = input[keyword];
      delete input[keyword];
    }
  }
  return { type: "object", properties: { input }, required: ["input"], additionalProperties: false, ...hoisted };
}
