import { setOwn } from "../protocol/json.js";
import { Unreadable } from "./cursor.js";
import type { Cursor } from "./cursor.js";
import { readString } from "./lenient-string.js";
import { numberOf, reconciled, sameValue } from "./numeral.js";

const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
const UNFINISHED_NUMBER = /-?(?:\d+(?:\.|(?:\.\d+)?[eE][+-]?))?$/y;
const LITERALS = Object.entries({ true: true, false: false, null: null, True: true, False: false, None: null });

/**
 * Reads one value as `JSON.parse` would, and also the slips that have a single meaning. Unlike it, this keeps a
 * number's source text, notices a repeated key, and tells text that ends early from text that is wrong.
 */
export function readValue(cursor: Cursor): unknown {
  const value = readMember(cursor);
  if (cursor.pythonEscapeAt !== undefined && cursor.noted("python_syntax")) {
    throw cursor.ambiguous(
      "a backslash may be a Python escape; send JSON, with each literal backslash as \\\\",
      cursor.pythonEscapeAt,
    );
  }
  return value;
}

function readMember(cursor: Cursor): unknown {
  const next = cursor.peek();
  if (next === '"' || next === "'") return readString(cursor);
  if (next !== "{" && next !== "[") return readScalar(cursor);
  if (cursor.keys.length >= cursor.deepest) throw new Unreadable("depth", "", "nested too deeply");
  cursor.at++;
  return next === "{" ? readObject(cursor) : readList(cursor);
}

function readObject(cursor: Cursor): Record<string, unknown> {
  const object: Record<string, unknown> = {};
  for (let first = true; hasMember(cursor, "}", first); first = false) {
    const quote = cursor.peek();
    if (quote !== '"' && quote !== "'") throw cursor.unexpected("a key in double quotes");
    const key = readString(cursor);
    if (cursor.peek() !== ":") throw cursor.unexpected('":"');
    cursor.at++;
    cursor.keys.push(key);
    let value = readMember(cursor);
    const repeated = Object.hasOwn(object, key);
    if (repeated && !sameValue(object[key], value)) {
      // A number at the very end may be the start of the same one.
      throw cursor.peek() === ""
        ? cursor.truncated()
        : cursor.ambiguous("this key is repeated with another value; send it once");
    }
    if (repeated) value = reconciled(object[key], value);
    if (key === "__proto__") setOwn(object, key, value);
    else object[key] = value;
    cursor.keys.pop();
  }
  return object;
}

function readList(cursor: Cursor): unknown[] {
  const list: unknown[] = [];
  while (hasMember(cursor, "]", list.length === 0)) {
    cursor.keys.push(list.length);
    list.push(readMember(cursor));
    cursor.keys.pop();
  }
  return list;
}

/** Steps over the comma before a member, or over the closing bracket. */
function hasMember(cursor: Cursor, close: string, first: boolean): boolean {
  if (cursor.peek() !== close) {
    if (first) return true;
    if (cursor.peek() !== ",") throw cursor.unexpected(`"," or "${close}"`);
    cursor.at++;
    if (cursor.peek() !== close) return true;
    cursor.note("trailing_comma");
  }
  cursor.at++;
  return false;
}

function readScalar(cursor: Cursor): unknown {
  const start = cursor.at;
  const digits = cursor.take(NUMBER);
  // Only near the end can a number be unfinished.
  if (cursor.text.length - cursor.at <= 2) {
    UNFINISHED_NUMBER.lastIndex = start;
    if (UNFINISHED_NUMBER.test(cursor.text)) throw cursor.truncated();
  }
  if (digits) return numberOf(digits);
  const ahead = cursor.text.slice(start, start + 5);
  for (const [word, value] of LITERALS) {
    if (ahead.startsWith(word)) {
      if (word < "a") cursor.note("python_syntax");
      cursor.at += word.length;
      return value;
    }
    if (word.startsWith(ahead)) throw cursor.truncated();
  }
  throw cursor.unexpected("a JSON value");
}
