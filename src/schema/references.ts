import { isRecord } from "../protocol/json.js";
import { allNodes, eachChild, followPointer } from "./subschemas.js";
import type { SchemaNode } from "./subschemas.js";

// Only a base for relative identifiers. Nothing is ever fetched.
const DOCUMENT = "schema://document/";

/** What each node's `$ref` points at, by pointer, anchor or `$id`. One that leaves the document is absent. */
export function referenceTargets(root: SchemaNode): Map<SchemaNode, unknown> {
  const absolute = (reference: string, base: string): string =>
    URL.canParse(reference, base) ? new URL(reference, base).href : reference;
  const named = new Map<string, SchemaNode>([[DOCUMENT, root]]);
  const bases = new Map<SchemaNode, string>();
  const visit = (node: unknown, outer: string): void => {
    if (!isRecord(node) || bases.has(node)) return;
    const id = typeof node.$id === "string" ? absolute(node.$id, outer).replace(/#$/, "") : undefined;
    const base = id?.replace(/#.*/, "") ?? outer;
    if (id) named.set(id, node);
    for (const anchor of [node.$anchor, node.$dynamicAnchor])
      if (typeof anchor === "string") named.set(`${base}#${anchor}`, node);
    bases.set(node, base);
    eachChild(node, (child) => visit(child, base));
  };
  for (const node of allNodes(root).keys()) visit(node, bases.get(root) ?? DOCUMENT);

  const targets = new Map<SchemaNode, unknown>();
  for (const [node, base] of bases) {
    if (typeof node.$ref !== "string") continue;
    const [, address = "", fragment = "#"] = /^([^#]*)(#.*)?$/s.exec(node.$ref) ?? [];
    const resource = address ? absolute(address, base) : base;
    const target = named.get(resource + fragment) ?? followPointer(named.get(resource), fragment);
    if (target !== undefined) targets.set(node, target);
  }
  return targets;
}
