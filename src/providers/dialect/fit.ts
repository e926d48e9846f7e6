import { isRecord } from "../../protocol/json.js";
import type { Draft } from "./draft.js";
import { type Node, OMITTED_BY, propertyOf, typesOf } from "./node.js";

/** The key of the object that stands for a property left out, where null is a value of its own. */
export const LEAVE_OUT = "leave_out";

/** For each key or index: drop it, or edit inside it. */
export type Edits = Map<string, Edits | "drop">;

/** How a value sits in a schema as sent: how often it breaks the shape, and which of its members stand for nothing. */
export type Fit = { faults: number; drops: number; edits?: Edits };

// A value nested deeper is passed on as it is, for the pipeline's own limit to refuse.
const DEEPEST = 1000;

function hasType(value: unknown, type: string): boolean {
  if (type === "integer") return Number.isInteger(value);
  return type === (value === null ? "null" : Array.isArray(value) ? "array" : typeof value);
}

function standsForNothing(value: unknown, property: Node): boolean {
  if (property[OMITTED_BY] !== "marker") return property[OMITTED_BY] === "null" && value === null;
  return isRecord(value) && value[LEAVE_OUT] === true && Object.keys(value).length === 1;
}

export function fitOf(value: unknown, draft: Draft): Fit {
  // Unions inside a recursion would otherwise try the same pair again at every level.
  const tried = new Map<Node, Map<unknown, Fit>>();

  const visit = (value: unknown, node: Node, depth: number): Fit => {
    if (depth > DEEPEST) return { faults: 1, drops: 0 };
    if (node.$ref !== undefined) {
      const target = draft.target(node.$ref);
      const known = tried.get(target) ?? new Map<unknown, Fit>();
      tried.set(target, known);
      if (!known.has(value))
        known.set(value, { faults: Infinity, drops: 0 }).set(value, visit(value, target, depth + 1));
      return known.get(value) as Fit;
    }
    if (node.anyOf?.length) {
      // The closest alternative; and of equals, the one that takes the most at its word.
      const fits = node.anyOf.map((branch) => visit(value, branch, depth + 1));
      return fits.reduce((best, each) => ((each.faults - best.faults || each.drops - best.drops) < 0 ? each : best));
    }
    if (node.type && !typesOf(node).some((type) => hasType(value, type))) return { faults: 1e6, drops: 0 };
    if (typeof value !== "object" || value === null) {
      const listed = (node.enum?.includes(value) ?? true) && (!("const" in node) || node.const === value);
      return { faults: listed ? 0 : 1, drops: 0 };
    }
    const fit: Fit = { faults: 0, drops: 0 };
    if (isRecord(value)) fit.faults += node.required?.filter((name) => !Object.hasOwn(value, name)).length ?? 0;
    for (const [key, member] of Object.entries(value)) {
      const child = Array.isArray(value) ? (node.prefixItems?.[Number(key)] ?? node.items) : propertyOf(node, key);
      if (!child) {
        if (node.additionalProperties === false && !node.patternProperties) fit.faults++;
      } else if (standsForNothing(member, child)) {
        fit.drops++;
        (fit.edits ??= new Map()).set(key, "drop");
      } else {
        const inner = visit(member, child, depth + 1);
        fit.faults += inner.faults;
        fit.drops += inner.drops;
        if (inner.edits) (fit.edits ??= new Map()).set(key, inner.edits);
      }
    }
    return fit;
  };
  return visit(value, draft.root, 0);
}
