import type { RepairKind } from "../protocol/repair.js";
import { typeOf } from "../schema/branch.js";
import type { Branch, Shape } from "../schema/branch.js";
import { brokenBound, expectation, quote } from "./expectation.js";
import { admitting } from "./unions.js";
import { CLEAN, edited, faulty } from "./verdict.js";
import type { Verdict } from "./verdict.js";

/** How a string, number, boolean or null fits a shape as it stands. */
export function fitScalar(shape: Shape, value: unknown): Verdict {
  let bound: string | undefined;
  for (const branch of admitting(shape, typeOf(value))) {
    if (branch.members && !branch.members.has(value)) continue;
    const broken = brokenBound(branch, value);
    if (broken === undefined) return CLEAN;
    bound ??= broken;
  }
  return bound === undefined ? mismatch(shape, value) : faulty("bound", () => `expected ${bound}, got ${quote(value)}`);
}

export function mismatch(shape: Shape, value: unknown): Verdict {
  return faulty("mismatch", () => `expected ${expectation(shape, value)}, got ${quote(value)}`);
}

export function missing(shape: Shape): Verdict {
  return faulty("mismatch", () => `required, but missing; expected ${expectation(shape)}`);
}

export function repaired(value: unknown, kind: RepairKind): Verdict {
  return edited(value, [{ path: "", kind }]);
}

const THREE_LETTERS = /\p{L}\P{L}*\p{L}\P{L}*\p{L}/u;
const foldedMembers = new WeakMap<readonly Branch[], Map<string, string[]>>();

/** One reading for each listed string that differs from `text` only in letter case. */
export function caseReadings(branches: readonly Branch[], text: string): Verdict[] {
  let byFold = foldedMembers.get(branches);
  if (!byFold) {
    foldedMembers.set(branches, (byFold = new Map<string, string[]>()));
    for (const member of new Set(branches.flatMap(({ members }) => [...(members ?? [])]))) {
      if (typeof member === "string")
        byFold.set(member.toLowerCase(), [...(byFold.get(member.toLowerCase()) ?? []), member]);
    }
  }
  const members = byFold.get(text.toLowerCase()) ?? [];
  // In a unit or a short code, case is meaning: "1M" is not "1m", and "MW" is not "mW".
  if (members.length === 1 && !THREE_LETTERS.test(text)) return [];
  return members.map((member) => repaired(member, "enum_case"));
}
