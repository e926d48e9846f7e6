import { pointerTo, setOwn } from "../protocol/json.js";
import type { Repair } from "../protocol/repair.js";
import { isContainer, keysIn, Numeral } from "./numeral.js";

export type Fault = {
  /**
   * `mismatch` and `bound` are the schema's own, and a library that coerces may overrule them. `loss` is a value that
   * would be rounded or guessed. `unknown` is a forbidden key, and `stray` one that the schema does not mention.
   */
  readonly kind: "mismatch" | "bound" | "loss" | "unknown" | "stray";
  /** Worded only for the few faults that are reported. */
  readonly words: () => string;
};

/** How a value fits a shape. Paths are left implicit, so that one verdict can serve several branches of a union. */
export type Verdict = {
  /** Totals for the value and all that it holds. Strays do not count as faults. */
  faults: number;
  strays: number;
  edits: number;
  /** The length of all the edits' paths. */
  pathCharacters: number;
  /** Whether a fault here or below is one that no library may overrule. */
  firm: boolean;
  fault?: Fault | undefined;
  /** The value to use in its place, to which `members` then apply. Undefined leaves it out. */
  edit?: { readonly value: unknown; readonly repairs: readonly Repair[] } | undefined;
  members?: Map<string | number, Verdict> | undefined;
  /** The branch of a union that came closest. */
  closest?: (() => string) | undefined;
  /** How many members were looked at, if faults were so many that the rest were not. */
  cutAt?: number | undefined;
};

export const CLEAN: Verdict = Object.freeze(emptyVerdict());

function emptyVerdict(): Verdict {
  return {
    faults: 0,
    strays: 0,
    edits: 0,
    pathCharacters: 0,
    firm: false,
    fault: undefined,
    edit: undefined,
    members: undefined,
    closest: undefined,
    cutAt: undefined,
  };
}

export function faulty(kind: Fault["kind"], words: () => string): Verdict {
  const verdict = emptyVerdict();
  verdict.fault = { kind, words };
  verdict[kind === "stray" ? "strays" : "faults"] = 1;
  verdict.firm = kind === "loss" || kind === "unknown";
  return verdict;
}

export function edited(value: unknown, repairs: readonly Repair[], inner: Verdict = CLEAN): Verdict {
  const edit = inner.edit
    ? { value: inner.edit.value, repairs: [...repairs, ...inner.edit.repairs] }
    : { value, repairs };
  const { faults, strays, edits, pathCharacters, firm, fault, members, closest, cutAt } = inner;
  return { faults, strays, edits: edits + 1, pathCharacters, firm, fault, edit, members, closest, cutAt };
}

export const KEPT_FAULTS = 50;

/** Adds a member's verdict to its holder's. Past more faults than a message could list, they are only counted. */
export function withMember(holder: Verdict, key: string | number, member: Verdict): Verdict {
  if (member === CLEAN) return holder;
  const verdict = holder === CLEAN ? emptyVerdict() : holder;
  if (verdict.faults < KEPT_FAULTS || member.firm || member.edits + member.strays > 0) {
    (verdict.members ??= new Map()).set(key, member);
  }
  verdict.faults += member.faults;
  verdict.strays += member.strays;
  verdict.edits += member.edits;
  verdict.pathCharacters += member.pathCharacters + member.edits * (typeof key === "string" ? key.length : 1);
  verdict.firm ||= member.firm;
  return verdict;
}

/** Whether to make the edit that would put `meant` at `path`. */
export type Permits = (path: string, meant: unknown) => boolean;

/**
 * Plain JSON for a value, with the edits at the paths that `permits` lets through, which are added to `repairs`.
 * Members that were never looked at are left out.
 */
export function applied(
  value: unknown,
  verdict: Verdict,
  permits: Permits = () => true,
  repairs: Repair[] = [],
): unknown {
  const apply = (given: unknown, own: Verdict | undefined, path: string): unknown => {
    // No validator can see that a number was rounded, so that repair waits for no complaint.
    const edit =
      own?.edit && (own.edit.repairs[0]?.kind === "big_integer" || permits(path, own.edit.value))
        ? own.edit
        : undefined;
    for (const repair of edit?.repairs ?? []) repairs.push({ path: path + repair.path, kind: repair.kind });
    const current = edit ? edit.value : given;
    if (!isContainer(current)) return current instanceof Numeral ? current.value : current;
    const copy = (Array.isArray(current) ? [] : {}) as Record<string, unknown>;
    let left = own?.cutAt ?? Infinity;
    for (const key of keysIn(current)) {
      if (left-- === 0) break;
      const inner = own?.members?.get(key);
      const member = inner ? apply(current[key], inner, pointerTo(path, key)) : apply(current[key], undefined, "");
      if (key === "__proto__" && member !== undefined) setOwn(copy, key, member);
      else if (member !== undefined) copy[key] = member;
    }
    return copy;
  };
  return apply(value, verdict, "");
}

export type Finding = Fault & { readonly keys: readonly (string | number)[] };

/** Each fault that a verdict kept, with the way to it. The first under a union names the branch that came closest. */
export function* findings(
  verdict: Verdict,
  keys: (string | number)[] = [],
  hint = { closest: verdict.closest },
): Generator<Finding> {
  hint.closest = verdict.closest ?? hint.closest;
  if (verdict.fault) {
    const { closest } = hint;
    const { kind, words } = verdict.fault;
    hint.closest = undefined;
    yield { kind, keys, words: closest ? () => `${words()} (the closest alternative is ${closest()})` : words };
  }
  for (const [key, member] of verdict.members ?? [])
    if (member.faults + member.strays > 0) yield* findings(member, [...keys, key], hint);
}
