import { isRecord } from "../../protocol/json.js";
import { type Document, listOf, recordOf } from "./document.js";
import type { Node } from "./parse.js";

export const UNIONS = ["oneOf", "anyOf"] as const;

/**
 * A schema as one object, with its `$ref` followed and its `allOf` merged. Documents use `allOf` for inheritance,
 * where one part requires a field that another marks `readOnly`, or forbids the fields that another adds.
 */
export function flatten(document: Document, schema: unknown): Node {
  const node = resolved(document, schema);
  if (!Array.isArray(node.allOf)) return node;
  const parts = partsOf(document, node, new Set());
  const flat: Node = {};
  const properties = new Map<string, unknown>();
  const required = new Set<unknown>();
  const unions: Node[] = [];
  for (const part of parts) {
    const { allOf: _parts, oneOf: _one, anyOf: _any, ...keywords } = part;
    Object.assign(flat, keywords);
    for (const name of listOf(part.required)) required.add(name);
    for (const [name, property] of Object.entries(recordOf(part.properties)))
      properties.set(name, properties.has(name) ? refined(properties.get(name), property) : property);
    for (const keyword of UNIONS) {
      // A parent may list its children, and this schema is one of them. Keeping that list would loop.
      const branches = listOf(part[keyword]);
      if (
        branches.length > 0 &&
        !branches
          .map(recordOf)
          .some((each) => typeof each.$ref === "string" && parts.has(document.target(each) as Node))
      )
        unions.push({ [keyword]: branches });
    }
  }
  return {
    ...flat,
    ...(properties.size > 0 && { properties: Object.fromEntries(properties) }),
    ...(required.size > 0 && { required: [...required] }),
    ...(unions.length > 1 ? { allOf: unions } : unions[0]),
  };
}

/** What a reference points at. Keywords beside it add to that, as in an `allOf`. */
function resolved(document: Document, schema: unknown): Node {
  const node = recordOf(schema);
  if (typeof node.$ref !== "string") return node;
  const { $ref: _reference, ...beside } = node;
  // This also refuses a chain of references that leads back to itself.
  const followed = document.follow(node);
  if (Object.keys(beside).length === 0) return followed;
  return { ...beside, allOf: [document.target(node), ...listOf(beside.allOf)] };
}

/** Parents come before their children, whose keywords win. */
function partsOf(document: Document, node: Node, entered: Set<unknown>, parts = new Set<Node>()): Set<Node> {
  for (const part of listOf(node.allOf)) {
    if (entered.has(part)) continue;
    partsOf(document, resolved(document, part), entered.add(part), parts);
  }
  return parts.add(node);
}

/** A property that a parent and its child both declare. */
function refined(inherited: unknown, own: unknown): unknown {
  return isRecord(inherited) && isRecord(own) ? { allOf: [inherited, own] } : own;
}
