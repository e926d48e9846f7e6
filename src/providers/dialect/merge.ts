import { canonicalJson } from "../../protocol/canonical-json.js";
import type { Draft } from "./draft.js";
import { INLINED, isNever, mapValues, type Node, PATH, propertyOf, tell, TOLD, typesOf, without } from "./node.js";

const ANNOTATIONS: readonly string[] = ["description", "title", "default", "examples", "deprecated"];

// The keywords of a group qualify each other, so two schemas cannot each give a part of one.
const GROUPS = [
  ["if", "then", "else"],
  ["contains", "minContains", "maxContains"],
  ["prefixItems", "items", "unevaluatedItems"],
  ["patternProperties", "additionalProperties", "unevaluatedProperties"],
];

function both(first: Node, second: Node): Node {
  return { allOf: [first, second], [PATH]: first[PATH] };
}

/** One node that accepts whatever fits both. What the two cannot share goes into the description. */
export function merge(first: Node, second: Node, draft: Draft): Node {
  const merged: Node = { ...second, ...first };
  merged[TOLD] = [...(first[TOLD] ?? []), ...(second[TOLD] ?? [])];
  const clashes = new Set<string>();
  for (const keyword of Object.keys(second)) {
    if (first[keyword] === undefined || ANNOTATIONS.includes(keyword)) continue;
    const combined = combine(keyword, first, second);
    if (combined === undefined) clashes.add(keyword);
    else merged[keyword] = combined;
  }
  for (const group of GROUPS) {
    const [inFirst, inSecond] = [first, second].map((node) => group.filter((keyword) => node[keyword] !== undefined));
    const alike = inFirst?.join() === inSecond?.join() && !group.some((keyword) => clashes.has(keyword));
    if (inFirst?.length && !alike) for (const keyword of inSecond ?? []) clashes.add(keyword);
  }
  for (const keyword of clashes) {
    if (first[keyword] === undefined) delete merged[keyword];
    else merged[keyword] = first[keyword];
  }
  merged[TOLD] = [...merged[TOLD], ...(draft.describe({ ...second, [TOLD]: [] }, ...clashes)[TOLD] ?? [])];
  return merged.type?.length === 0 || merged.enum?.length === 0 ? { not: {}, [PATH]: first[PATH] } : merged;
}

function combine(keyword: string, first: Node, second: Node): unknown {
  switch (keyword) {
    case "type": {
      const widen = (node: Node): string[] => typesOf(node).flatMap((t) => (t === "number" ? [t, "integer"] : t));
      const shared = [...new Set(widen(first))].filter((type) => widen(second).includes(type));
      const types = shared.filter((type) => type !== "integer" || !shared.includes("number"));
      return types.length === 1 ? types[0] : types;
    }
    case "enum": {
      const allowed = new Set(second.enum?.map(canonicalJson));
      return first.enum?.filter((value) => allowed.has(canonicalJson(value)));
    }
    case "required":
      return [...new Set([...(first.required ?? []), ...(second.required ?? [])])];
    case "properties":
      return mapValues({ ...first.properties, ...second.properties }, (property, name) => {
        const earlier = propertyOf(first, name);
        return earlier && earlier !== property ? both(earlier, property) : property;
      });
    case "items":
      return first.prefixItems || second.prefixItems ? undefined : both(first.items ?? {}, second.items ?? {});
    default:
      return JSON.stringify(first[keyword]) === JSON.stringify(second[keyword]) ? first[keyword] : undefined;
  }
}

/** Folds a node's `$ref` and `allOf` into it. A reference that is met again inside itself is left open. */
export function flatten(node: Node, draft: Draft): Node {
  const above = node[INLINED] ?? [];
  const seen = new Set<string>();
  let flat = without(node, "$ref", "allOf");
  const absorb = ({ $ref, allOf = [] }: Node): void => {
    const members = [...allOf];
    if ($ref !== undefined && !seen.has($ref)) {
      seen.add($ref);
      const target = draft.target($ref);
      const repeats = above.includes($ref) && draft.isRecursive($ref);
      if (repeats) draft.note(node, "The recursion is written out once, and is open from here.");
      const open = { ...(target.type && { type: target.type }), additionalProperties: true };
      members.unshift(repeats ? tell(open, "the same shape as the enclosing value of its kind") : target);
    }
    for (const member of members) {
      flat = merge(flat, without(member, "$ref", "allOf"), draft);
      absorb(member);
    }
  };
  absorb(node);
  return { ...flat, [INLINED]: [...above, ...seen] };
}

/** The alternatives of a union that some value can fit. */
export function possible(branches: readonly Node[]): Node[] {
  return branches.filter((branch) => !isNever(branch));
}
