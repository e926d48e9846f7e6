import type { Branch, JsonType, Shape } from "../schema/branch.js";
import { outline } from "./expectation.js";
import { isContainer, Numeral, sameValue } from "./numeral.js";
import { applied, faulty } from "./verdict.js";
import type { Verdict } from "./verdict.js";

const admitted = new WeakMap<Shape, Partial<Record<JsonType, Branch[]>>>();
const tags = new WeakMap<Shape, Map<string, Shape>>();

export function admitting(shape: Shape, type: JsonType): readonly Branch[] {
  let byType = admitted.get(shape);
  if (!byType) admitted.set(shape, (byType = {}));
  return (byType[type] ??= shape.branches.filter(({ types }) => types.has(type)));
}

/** Whether a branch's field lists this value. Undefined if the field takes more than listed values. */
export function lists(branch: Branch, key: string, value: unknown): boolean | undefined {
  const { branches } = branch.slot(key).shape;
  if (isContainer(value) || branches.length === 0 || branches.some(({ members }) => !members)) return undefined;
  return branches.some(({ members }) => members?.has(value instanceof Numeral ? value.value : value));
}

/** The fields that every object of a union requires and lists values for, each with all of those values. */
export function tagsOf(shape: Shape): ReadonlyMap<string, Shape> {
  let found = tags.get(shape);
  if (!found) {
    const objects = admitting(shape, "object");
    const keys = [...(objects[0]?.required ?? [])].filter((key) =>
      objects.every((branch) => branch.required.has(key) && lists(branch, key, null) !== undefined),
    );
    found = new Map(
      keys.map((key) => [key, { branches: objects.flatMap((branch) => branch.slot(key).shape.branches) }]),
    );
    tags.set(shape, found);
  }
  return found;
}

/** A value that one branch lists exactly is taken at its word: it is never bent to fit another branch's list. */
export function byTags(branches: readonly Branch[], value: Record<string, unknown>): readonly Branch[] {
  let kept = branches;
  for (const key of Object.keys(value)) {
    // Null may yet be left out.
    if (kept.length > 1 && value[key] !== null && kept.some((branch) => lists(branch, key, value[key]))) {
      kept = kept.filter((branch) => lists(branch, key, value[key]) !== false);
    }
  }
  return kept;
}

export type Tried = { readonly branch: Branch; readonly verdict: Verdict };

/** The verdict of a union: the branch that fits, else the one reading that repairs give, else the closest branch. */
export function choose(tried: readonly Tried[], value: object): Verdict {
  const keys = Array.isArray(value) ? [] : Object.keys(value);
  const rank = ({ branch, verdict }: Tried): number[] =>
    verdict.faults === 0
      ? [0, verdict.strays, Math.min(verdict.edits, 1), 0]
      : [1, -keys.filter((key) => branch.fields.has(key)).length, verdict.faults + verdict.strays, verdict.edits];
  const ranked = tried
    .map((entry) => ({ ...entry, rank: rank(entry) }))
    .sort((a, b) => a.rank.map((measure, index) => measure - (b.rank[index] ?? 0)).find(Boolean) ?? 0);
  const { branch, verdict } = ranked[0] as Tried;
  if (verdict.faults > 0 || (verdict.strays > 0 && verdict.edits === 0)) return named(branch, verdict);
  const rivals = ranked
    .slice(1)
    .filter((rival) => rival.verdict.faults === 0 && rival.verdict.strays === verdict.strays);
  if (verdict.edits === 0 || rivals.every((rival) => sameValue(applied(value, verdict), applied(value, rival.verdict))))
    return verdict;
  return faulty(
    "loss",
    () => "ambiguous: it fits no alternative as sent, and more than one if corrected; use the exact types of one",
  );
}

function named(branch: Branch, verdict: Verdict): Verdict {
  return branch.fields.size > 0 ? { ...verdict, closest: () => outline(branch) } : verdict;
}
