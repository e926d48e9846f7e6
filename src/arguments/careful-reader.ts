import type { Reading, ReadSettings } from "../protocol/arguments.js";
import { andThen } from "../protocol/awaitable.js";
import type { Awaitable } from "../protocol/awaitable.js";
import type { Repair } from "../protocol/repair.js";
import type { StandardResult } from "../protocol/standard-schema.js";
import type { Input } from "../schema/input.js";
import { Unreadable } from "./cursor.js";
import { readDocument } from "./document.js";
import type { Document } from "./document.js";
import { expectation, quote } from "./expectation.js";
import { Judge, shapeOf } from "./judge.js";
import { depthLimit, tooDeep } from "./limits.js";
import { isObject } from "./numeral.js";
import { refusalAt } from "./refusal.js";
import type { Refusal } from "./refusal.js";
import type { Snapshot } from "./snapshot.js";
import { admitting } from "./unions.js";
import { WRAPPER_KEYS } from "./wrapper-keys.js";

/** What the quick reader parsed, with no key repeated and no number rounded, and the validator's answer for it. */
export type Tried = { json: unknown; result: StandardResult<unknown> };

/** Reads what is not plainly valid: takes off what surrounds the arguments, then has them judged and repaired. */
export function readCarefully(
  input: Input,
  sent: string | Snapshot,
  settings: ReadSettings,
  tried?: Tried,
): Awaitable<Reading> {
  const fromText = typeof sent === "string";
  // Parsed JSON will do, unless a number's source text may say more than its value.
  const parsed = fromText ? (tried && !/\d[.eE]|-0\b/.test(sent) ? tried : undefined) : sent;
  const document = parsed ? { value: parsed.json, repairs: [] } : readDocument(sent as string, depthLimit(settings));
  if (document instanceof Unreadable) return unreadable(document, settings);
  const [slip] = document.repairs;
  if (slip && !settings.repair)
    return refusalAt(slip.path, `invalid JSON syntax (${slip.kind.replaceAll("_", " ")}); send one plain JSON object`);
  if (document.value === null && settings.repair) {
    return readObject(
      input,
      { value: {}, repairs: [...document.repairs, { path: "", kind: "empty_arguments" }] },
      true,
      settings,
    );
  }
  return readObject(input, document, fromText, settings, tried?.result);
}

function readObject(
  input: Input,
  { value, repairs }: Document,
  fromText: boolean,
  settings: ReadSettings,
  result?: StandardResult<unknown>,
): Awaitable<Reading> {
  if (!isObject(value)) {
    const inner = typeof value === "string" && settings.repair ? decoded(value, repairs, settings) : undefined;
    if (inner) return "ok" in inner ? inner : readObject(input, inner, true, settings);
    return refusalAt("", `expected ${expectation(shapeOf(input))}, got ${quote(value)}`);
  }
  const judge = new Judge(input, settings, fromText);
  const read = (): Awaitable<Reading> => {
    const wrapped = settings.repair && repairs.length < 20 ? wrappedIn(input, value) : undefined;
    if (wrapped === undefined) return judge.read(value, repairs, result);
    const unwrapped: Document = { value: wrapped, repairs: [...repairs, { path: "", kind: "wrapper" }] };
    return andThen(judge.read(value, repairs, result), (reading) =>
      reading.ok ? reading : readObject(input, unwrapped, fromText, settings),
    );
  };
  if (!repairs.some(({ kind }) => kind === "empty_opener")) return read();
  const twoCalls = "ambiguous: an empty object and then another; send one object, and make a separate call for each";
  return andThen(judge.read({}, []), (empty) => (empty.ok ? refusalAt("", twoCalls) : read()));
}

/** The object that a string holds, if it looks like one. */
function decoded(text: string, repairs: readonly Repair[], settings: ReadSettings): Document | Refusal | undefined {
  if (!/^\s*["{`]/.test(text) || repairs.length >= 20) return undefined;
  const inner = readDocument(text, depthLimit(settings));
  // The string was closed, so the call was not cut off: what it holds is wrong.
  if (inner instanceof Unreadable)
    return inner.reason === "depth"
      ? tooDeep(settings)
      : refusalAt("", `expected an object, got a string of JSON that cannot be read (${inner.message})`);
  return { value: inner.value, repairs: [...repairs, { path: "", kind: "double_encoded" }, ...inner.repairs] };
}

/** What stands under a sole key such as `arguments`, if the schema has no use for that key. */
function wrappedIn(input: Input, value: Record<string, unknown>): unknown {
  const key = WRAPPER_KEYS.find((each) => Object.hasOwn(value, each));
  if (key === undefined || Object.keys(value).length > 1) return undefined;
  const meaningful = admitting(shapeOf(input), "object").some((branch) =>
    /declared|mapped/.test(branch.slot(key).standing),
  );
  const inner = value[key];
  return !meaningful && (isObject(inner) || (typeof inner === "string" && /^\s*\{/.test(inner))) ? inner : undefined;
}

function unreadable({ reason, path, message }: Unreadable, settings: ReadSettings): Refusal {
  if (reason === "depth") return tooDeep(settings);
  if (reason !== "truncated") return refusalAt(path, message);
  const advice = "The arguments were cut off, so the tool did not run. Send the whole call again, shorter if you can.";
  return { ...refusalAt(path, message), code: "truncated_arguments", message: advice };
}
