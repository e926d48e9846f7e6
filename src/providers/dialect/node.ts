import { isRecord } from "../../protocol/json.js";

// Symbols survive a spread and never reach JSON, so a node can carry what the steps know about it.
/** Where the node was in the tool's own schema, as a JSON Pointer. */
export const PATH: unique symbol = Symbol("path");
/** Constraints that could not be sent, in words for the description. */
export const TOLD: unique symbol = Symbol("told");
/** The references that were written out at this node or above it. */
export const INLINED: unique symbol = Symbol("inlined");
/** On a property that strict mode made required: what the model sends to leave it out. */
export const OMITTED_BY: unique symbol = Symbol("omitted by");

/** A schema in normal form: draft 2020-12, and every reference is `#/$defs/name`. Steps copy it and never change it. */
export type Node = {
  type?: string | string[];
  description?: string;
  enum?: unknown[];
  properties?: Record<string, Node>;
  patternProperties?: Record<string, Node>;
  additionalProperties?: Node | boolean;
  required?: string[];
  items?: Node;
  prefixItems?: Node[];
  anyOf?: Node[];
  oneOf?: Node[];
  allOf?: Node[];
  $ref?: string;
  $defs?: Record<string, Node>;
  [keyword: string]: unknown;
  [PATH]?: string;
  [TOLD]?: readonly string[];
  [INLINED]?: readonly string[];
  [OMITTED_BY]?: "null" | "marker";
};

export const DEFINITIONS = "#/$defs/";
export const ONE_SCHEMA: readonly string[] = [
  ..."items additionalProperties unevaluatedItems unevaluatedProperties propertyNames contains".split(" "),
  ..."not if then else".split(" "),
];
export const SCHEMA_LISTS: readonly string[] = ["anyOf", "oneOf", "allOf", "prefixItems"];
export const SCHEMA_MAPS: readonly string[] = ["properties", "patternProperties", "dependentSchemas", "$defs"];

export function mapValues<From, To>(
  record: Readonly<Record<string, From>>,
  change: (value: From, key: string) => To,
): Record<string, To> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value, key)]));
}

export function mapChildren(node: Node, change: (child: Node) => Node): Node {
  const copy = { ...node };
  for (const [keyword, value] of Object.entries(node)) {
    if (SCHEMA_LISTS.includes(keyword)) copy[keyword] = (value as Node[]).map((child) => change(child));
    else if (SCHEMA_MAPS.includes(keyword)) copy[keyword] = mapValues(value as Record<string, Node>, change);
    else if (ONE_SCHEMA.includes(keyword) && isRecord(value)) copy[keyword] = change(value);
  }
  return copy;
}

/** The node and all nodes inside it. References are not followed, and definitions are left out. */
export function nodesOf(node: Node, found: Node[] = []): Node[] {
  found.push(node);
  for (const [keyword, value] of Object.entries(node)) {
    const many = SCHEMA_LISTS.includes(keyword) || (SCHEMA_MAPS.includes(keyword) && keyword !== "$defs");
    if (many) for (const child of Object.values(value as Node[])) nodesOf(child, found);
    else if (ONE_SCHEMA.includes(keyword) && isRecord(value)) nodesOf(value, found);
  }
  return found;
}

export function without(node: Node, ...keywords: string[]): Node {
  const copy = { ...node };
  for (const keyword of keywords) delete copy[keyword];
  return copy;
}

export function typesOf(node: Node): string[] {
  return [node.type ?? []].flat();
}

export function propertyOf(node: Node, name: string): Node | undefined {
  return node.properties && Object.hasOwn(node.properties, name) ? node.properties[name] : undefined;
}

/** Whether no value fits: the normal form of the schema `false`. */
export function isNever(node: Node): boolean {
  return isRecord(node.not) && Object.keys(node.not).length === 0;
}

export function tell(node: Node, words: string): Node {
  return { ...node, [TOLD]: [...(node[TOLD] ?? []), words] };
}

export function anyOf(branches: readonly Node[]): Node {
  const distinct = [...new Map(branches.map((branch) => [JSON.stringify(plain(branch)), branch])).values()];
  return distinct.length > 1 ? { anyOf: distinct, [PATH]: distinct[0]?.[PATH] } : (distinct[0] ?? { not: {} });
}

export function withTold(description: string | undefined, told: readonly string[]): string {
  return [description, told.length > 0 && `(${[...new Set(told)].join("; ")})`].filter(Boolean).join(" ");
}

/** The schema as it is sent. */
export function plain(node: Node): Node {
  const copy: Node = Object.fromEntries(Object.entries(mapChildren(node, plain)));
  if (node[TOLD]?.length) copy.description = withTold(node.description, node[TOLD]);
  return copy;
}
