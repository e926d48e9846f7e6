import { isRecord, setOwn } from "../protocol/json.js";

/** A number whose source text says more than its value, as `3.10` and `9007199254740993` do. */
export class Numeral {
  readonly text: string;
  readonly value: number;
  /** Its key was repeated with the same number in another spelling, so it has no one text. */
  readonly respelt: boolean;

  constructor(text: string, respelt: boolean = false) {
    this.text = text;
    this.respelt = respelt;
    this.value = Number(text);
  }

  /** An integer in digits alone that is too large to keep exactly: most likely an id. */
  get isBigInteger(): boolean {
    return !Number.isSafeInteger(this.value) && /^-?\d+$/.test(this.text);
  }

  /** For a large number with a point or an exponent: whether its value has just the digits that were written. */
  get isExact(): boolean {
    return Number.isInteger(this.value) && digitsOf(BigInt(this.value).toString()) === digitsOf(this.text);
  }

  /** Whether a JavaScript number would lose some of the digits that were written. */
  get isRounded(): boolean {
    return digitsOf(String(this.value)) !== digitsOf(this.text);
  }
}

/** A number's significant digits. */
function digitsOf(text: string): string {
  return /[1-9](\d*[1-9])?/.exec(text.replace(/e.*|\./gi, ""))?.[0] ?? "";
}

export function numberOf(text: string): number | Numeral {
  const value = Number(text);
  return Math.abs(value) <= Number.MAX_SAFE_INTEGER && String(value) === text ? value : new Numeral(text);
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return isRecord(value) && !(value instanceof Numeral);
}

export function isContainer(value: unknown): value is Record<string | number, unknown> {
  return typeof value === "object" && value !== null && !(value instanceof Numeral);
}

export function keysIn(container: object): Iterable<string | number> {
  return Array.isArray(container) ? container.keys() : Object.keys(container);
}

/** One value for two that are the same, marking each number that they spell differently, such as 3.1 and 3.10. */
export function reconciled(first: unknown, second: unknown): unknown {
  if (isContainer(first) && isContainer(second)) {
    for (const key of Object.keys(second)) setOwn(second, key, reconciled(first[key], second[key]));
    return second;
  }
  const [one, other] = [first, second].map((value) => (value instanceof Numeral ? value : undefined));
  return one?.text !== other?.text || one?.respelt || other?.respelt
    ? new Numeral(other?.text ?? String(second), true)
    : first;
}

/** Equality of JSON values that tells apart two ids which would round to the same number. */
export function sameValue(left: unknown, right: unknown): boolean {
  if (left === right) return true;
  if (isContainer(left) && isContainer(right)) {
    const keys = Object.keys(left);
    if (Array.isArray(left) !== Array.isArray(right) || keys.length !== Object.keys(right).length) return false;
    return keys.every((key) => Object.hasOwn(right, key) && sameValue(left[key], right[key]));
  }
  const exact = (value: unknown): unknown =>
    value instanceof Numeral && Math.abs(value.value) <= Number.MAX_SAFE_INTEGER ? value.value : value;
  return left instanceof Numeral && right instanceof Numeral && left.text === right.text
    ? true
    : exact(left) === exact(right);
}
