import { isRecord, pointerTo } from "../protocol/json.js";

export type SchemaNode = Record<string, unknown>;

export const SCHEMA_MAPS = /^(properties|patternProperties|dependentSchemas|dependencies|\$defs|definitions)$/;
export const SCHEMA_LISTS = /^((all|any|one)Of|prefixItems)$/;
const SCHEMA_SLOTS = /^(items|(additional|unevaluated)(Items|Properties)|propertyNames|contains|not|if|then|else)$/;

/** Visits each place directly under `node` where a schema belongs. Data, such as an `enum` member, is left alone. */
export function eachChild(node: SchemaNode, visit: (child: unknown, path: string, keyword: string) => void): void {
  for (const [keyword, held] of Object.entries(node)) {
    if (held == null) continue;
    const many = Array.isArray(held) ? keyword === "items" || SCHEMA_LISTS.test(keyword) : SCHEMA_MAPS.test(keyword);
    if (many) for (const [key, child] of Object.entries(held)) visit(child, pointerTo(`/${keyword}`, key), keyword);
    else if (SCHEMA_SLOTS.test(keyword)) visit(held, `/${keyword}`, keyword);
  }
}

/** What a reference such as `#/$defs/Order` points at. Anchors and addresses give undefined. */
export function followPointer(root: unknown, reference: unknown): unknown {
  if (typeof reference !== "string" || !/^#(\/|$)/.test(reference)) return undefined;
  try {
    return memberAt(root, stepsOf(decodeURIComponent(reference)));
  } catch {
    // A percent sign that starts no escape stands for itself.
    return memberAt(root, stepsOf(reference));
  }
}

export function stepsOf(pointer: string): string[] {
  return pointer
    .split("/")
    .slice(1)
    .map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
}

/** What stands at the end of a way through own keys. */
export function memberAt(value: unknown, keys: readonly PropertyKey[]): unknown {
  return keys.reduce(
    (holder, key) =>
      typeof holder === "object" && holder && Object.hasOwn(holder, key)
        ? (holder as SchemaNode)[key as string]
        : undefined,
    value,
  );
}

/** Every schema object in a document with its path, and those that only a pointer reaches, as under `components`. */
export function allNodes(root: unknown): Map<SchemaNode, string> {
  const nodes = new Map<SchemaNode, string>();
  const add = (node: unknown, path: string): unknown => isRecord(node) && !nodes.has(node) && nodes.set(node, path);
  add(root, "");
  for (const [node, path] of nodes) {
    eachChild(node, (child, step) => add(child, path + step));
    if (typeof node.$ref === "string") add(followPointer(root, node.$ref), node.$ref.slice(1));
  }
  return nodes;
}

/** JSON Schema asks for Unicode mode, but real patterns hold escapes such as `\_` that only the older mode reads. */
export function patternOf(source: string): RegExp {
  try {
    return new RegExp(source, "u");
  } catch {
    return new RegExp(source);
  }
}
