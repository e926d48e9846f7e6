import { typeOf } from "../schema/branch.js";
import type { Branch, Shape } from "../schema/branch.js";
import { withConditions } from "./conditions.js";
import { Unreadable } from "./cursor.js";
import { readQuoted } from "./document.js";
import { brokenBound, expectation, quote, unknownMember } from "./expectation.js";
import { caseReadings, fitScalar, mismatch, missing, repaired } from "./fit-scalar.js";
import { isContainer, keysIn, Numeral, sameValue } from "./numeral.js";
import { admitting, byTags, choose, tagsOf } from "./unions.js";
import { CLEAN, edited, faulty, KEPT_FAULTS, withMember } from "./verdict.js";
import type { Verdict } from "./verdict.js";

export type FitSettings = {
  readonly repair: boolean;
  /** Numbers came as text, so their digits are known. */
  readonly fromText: boolean;
  readonly deepest: number;
  /** Stop looking at a list or an object once it has more faults than a message could list. */
  readonly stopEarly: boolean;
  /** The library may have been told to keep keys that its JSON Schema does not mention. */
  readonly mayKeepStrays: boolean;
};

// Each repair is listed on the result, with its path, so both must be bounded for memory to be.
const MOST_REPAIRS = 250_000;
const MOST_PATH_CHARACTERS = 100 * MOST_REPAIRS;

// In much of the world, "12.000" is twelve thousand.
const THOUSANDS_OR_FRACTION = /^-?[1-9]\d{0,2}\.\d{3}$/;

/** Holds one call's arguments against a shape: what is wrong, and what can be put right with a single reading. */
export class Fitting {
  readonly #settings: FitSettings;
  // Every branch of a union meets the same members. Without these, nested unions would take exponential time.
  readonly #verdicts = new Map<Shape, Map<object, Verdict>>();
  readonly #quoted = new Map<string, ReturnType<typeof readQuoted>>();
  /** The most unions that were met one inside another. */
  unionLevels = 0;
  /** How many members were looked at. */
  members = 0;
  #unionLevel = 0;
  #unionDepth = 0;
  #depth = 0;
  #quoteDepth = 0;

  constructor(settings: FitSettings) {
    this.#settings = settings;
  }

  fit(shape: Shape, value: unknown): Verdict {
    if (typeof value === "string") return this.#fitString(shape, value);
    if (typeof value === "number" || value instanceof Numeral) return this.#fitNumber(shape, value);
    if (!isContainer(value)) return fitScalar(shape, value);
    let verdict = this.#verdicts.get(shape)?.get(value);
    if (verdict) return verdict;
    const union = admitting(shape, typeOf(value)).length > 1 ? 1 : 0;
    this.unionLevels = Math.max(this.unionLevels, (this.#unionLevel += union));
    this.#depth++;
    verdict = this.#fitContainer(shape, value);
    this.#depth--;
    this.#unionLevel -= union;
    if (this.#unionDepth > 0)
      this.#verdicts.set(shape, (this.#verdicts.get(shape) ?? new Map<object, Verdict>()).set(value, verdict));
    return verdict;
  }

  #fitString(shape: Shape, text: string): Verdict {
    const verdict = fitScalar(shape, text);
    if (verdict === CLEAN) return verdict;
    const branches = admitting(shape, "string");
    // Where free text is allowed, a string that breaks a bound is still meant as a string.
    if (branches.some(({ members }) => !members)) return verdict;
    const readings = this.#settings.repair && branches.length > 0 ? caseReadings(branches, text) : [];
    const decoded = this.#settings.repair ? this.#decode(shape, text) : undefined;
    if (decoded && (decoded.faults === 0 || readings.length === 0)) readings.push(decoded);
    const [reading, rival] = readings;
    if (rival)
      return faulty(
        "mismatch",
        () => `ambiguous: ${quote(text)} has more than one reading; expected exactly ${expectation(shape, text)}`,
      );
    if (reading) return reading;
    // A library that coerces would round it.
    const rounded = branches.length === 0 && /^-?\d+$/.test(text) && !Number.isSafeInteger(Number(text));
    return rounded && verdict.fault ? faulty("loss", verdict.fault.words) : verdict;
  }

  #decode(shape: Shape, text: string): Verdict | undefined {
    if (THOUSANDS_OR_FRACTION.test(text) && admitting(shape, "integer").length + admitting(shape, "number").length > 0)
      return faulty(
        "mismatch",
        () => `ambiguous: the point in ${quote(text)} may mark thousands; send a number without quotes`,
      );
    const room = this.#settings.deepest - this.#depth;
    const key = this.#unionDepth > 0 ? `${room} ${text}` : undefined;
    const quoted = (key && this.#quoted.get(key)) || readQuoted(text, room);
    if (quoted instanceof Unreadable) {
      const reason = quoted.reason === "truncated" ? "that ends early" : `that cannot be read (${quoted.message})`;
      return /^\s*[[{]/.test(text)
        ? faulty("mismatch", () => `expected ${expectation(shape)}, got a string of JSON ${reason}`)
        : undefined;
    }
    if (!quoted) return undefined;
    if (key && isContainer(quoted.value)) this.#quoted.set(key, quoted);
    this.#quoteDepth++;
    const inner = this.fit(shape, quoted.value);
    this.#quoteDepth--;
    // Decoding must give what the place takes, not something that needs a second guess.
    if (inner.edit || (inner.fault?.kind === "mismatch" && !inner.members)) return undefined;
    return edited(quoted.value, [{ path: "", kind: "quoted_value" }, ...quoted.repairs], inner);
  }

  #fitNumber(shape: Shape, number: number | Numeral): Verdict {
    const numeral = number instanceof Numeral ? number : undefined;
    const value = numeral?.value ?? (number as number);
    const large = Math.abs(value) > Number.MAX_SAFE_INTEGER;
    const numeric = admitting(shape, "integer").length + admitting(shape, "number").length > 0;
    // An object's 3.1 may have been written as 3.10.
    const knowsText =
      !numeral?.respelt && (this.#settings.fromText || this.#quoteDepth > 0 || Number.isSafeInteger(value));
    const text = numeral?.text ?? String(value);
    if (this.#settings.repair && knowsText && (numeral?.isBigInteger || !numeric) && fitScalar(shape, text) === CLEAN) {
      return repaired(text, numeral?.isBigInteger ? "big_integer" : "number_as_string");
    }
    // In an object, a huge number where a string would do is most likely an id that is already rounded.
    const maybeId = !knowsText && admitting(shape, "string").some(({ types }) => !types.has("object"));
    const takesFloats = admitting(shape, "number").length > 0 && !maybeId;
    if (large && (numeral?.isBigInteger || !Number.isFinite(value) || (!takesFloats && !numeral?.isExact))) {
      const advice =
        admitting(shape, "string").length > 0
          ? "send it in quotes"
          : `expected ${expectation(shape)} within ±${Number.MAX_SAFE_INTEGER}`;
      return faulty("loss", () => `${quote(number)} is too large to be read exactly; ${advice}`);
    }
    if (numeric && this.#quoteDepth > 0 && numeral?.isRounded && !numeral.isExact)
      return faulty(
        "loss",
        () => `${quote(number)} has more digits than a number can hold; send fewer, without quotes`,
      );
    return fitScalar(shape, value);
  }

  #fitContainer(shape: Shape, value: Record<string | number, unknown>): Verdict {
    let branches = admitting(shape, typeOf(value));
    if (branches.length > 1 && !Array.isArray(value)) {
      // A wrong or missing tag is the whole fault: the other fields cannot be judged without it.
      for (const [key, tag] of tagsOf(shape)) {
        const verdict = Object.hasOwn(value, key) ? this.fit(tag, value[key]) : missing(tag);
        if (verdict.faults > 0) return withMember(CLEAN, key, verdict);
      }
      branches = byTags(branches, value);
    }
    const [first, second] = branches;
    if (!first) return mismatch(shape, value);
    if (!second) return this.#fitBranch(first, value);
    this.#unionDepth++;
    const tried = [];
    for (const branch of branches) {
      tried.push({ branch, verdict: this.#fitBranch(branch, value) });
      if (tried.at(-1)?.verdict === CLEAN) break;
    }
    this.#unionDepth--;
    return choose(tried, value);
  }

  #fitBranch(branch: Branch, value: Record<string | number, unknown>): Verdict {
    const narrowed = Array.isArray(value) ? undefined : withConditions(branch, value);
    if (narrowed) return this.#fitContainer(narrowed, value);
    const bound = brokenBound(branch, value);
    let verdict = bound ? faulty("bound", () => `expected ${bound}`) : CLEAN;
    if (branch.members) {
      const listed = [...branch.members].some((member) => sameValue(member, value));
      if (!listed) verdict = mismatch({ branches: [branch] }, value);
    }
    let seen = 0;
    for (const key of keysIn(value)) {
      const counted = this.#settings.stopEarly ? verdict.faults + verdict.strays : verdict.firm ? verdict.faults : 0;
      if (counted >= KEPT_FAULTS) return { ...verdict, cutAt: seen };
      verdict = withMember(verdict, key, this.#fitMember(branch, value, key));
      if (verdict.edits > MOST_REPAIRS || verdict.pathCharacters > MOST_PATH_CHARACTERS) {
        return faulty(
          "loss",
          () => "too many values have the wrong type; send each with the type that the schema gives",
        );
      }
      this.members++;
      seen++;
    }
    for (const key of Array.isArray(value) ? [] : branch.required) {
      if (!Object.hasOwn(value, key)) verdict = withMember(verdict, key, missing(branch.slot(key).shape));
    }
    return verdict;
  }

  #fitMember(branch: Branch, holder: Record<string | number, unknown>, key: string | number): Verdict {
    const { shape, standing } = branch.slot(key);
    if (standing === "forbidden" || (standing === "unmentioned" && !this.#settings.mayKeepStrays)) {
      return faulty("unknown", () => unknownMember(branch, key, holder));
    }
    const value = holder[key];
    const verdict = this.fit(shape, value);
    if (standing === "unmentioned") {
      const stray = faulty("stray", () => unknownMember(branch, key, holder));
      return verdict === CLEAN
        ? stray
        : { ...verdict, strays: verdict.strays + 1, fault: verdict.fault ?? stray.fault };
    }
    const optional = standing === "declared" && typeof key === "string" && !branch.required.has(key);
    if (verdict.faults === 0 || !optional || !this.#settings.repair) return verdict;
    if (value === null) return repaired(undefined, "null_omitted");
    const quotedNull = (value === "null" || value === "None") && admitting(shape, "string").length === 0;
    return quotedNull
      ? edited(null, [{ path: "", kind: "quoted_value" }], repaired(undefined, "null_omitted"))
      : verdict;
  }
}
