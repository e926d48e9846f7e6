import type { ReadSettings } from "../protocol/arguments.js";
import { pointerTo, setOwn } from "../protocol/json.js";
import { depthLimit, exceedsBytes, tooDeep, tooLarge } from "./limits.js";
import { MANY_MEMBERS } from "./quick-checks.js";
import { refusalAt } from "./refusal.js";
import type { Refusal } from "./refusal.js";

/** `bulky` says that a library should not meet it unprepared. */
export type Snapshot = { ok: true; json: unknown; bulky: boolean };

/** Copies object arguments as JSON, within the limits. What JSON would lose without a word is refused. */
export function snapshot(sent: unknown, settings: ReadSettings): Refusal | Snapshot {
  const deepest = depthLimit(settings);
  const keys: (string | number)[] = [];
  // Never more than the true size, so it stops a huge or much-shared value early.
  let size = 0;
  let members = 0;
  let refused: Refusal | undefined;
  const copy = (given: unknown): unknown => {
    const toJSON = typeof given === "object" && (given as { toJSON?: unknown } | null)?.toJSON;
    const value: unknown = typeof toJSON === "function" ? toJSON.call(given) : given;
    size += typeof value === "string" ? value.length + 2 : 1;
    if (size > settings.argumentBytes) return (refused = tooLarge(settings));
    // An invalid Date writes itself as null.
    if (given === null || typeof value === "string" || typeof value === "boolean" || Number.isFinite(value))
      return value;
    const list = Array.isArray(value);
    if (!list && Object.prototype.toString.call(value) !== "[object Object]") {
      return (refused = refusalAt(keys.reduce<string>(pointerTo, ""), "expected a JSON value"));
    }
    if (keys.length >= deepest) return (refused = tooDeep(settings));
    const result = (list ? [] : {}) as Record<string, unknown>;
    for (const key of list ? value.keys() : Object.keys(value as object)) {
      const member = (value as Record<string, unknown>)[key];
      if (member === undefined && !list) continue;
      size += typeof key === "string" ? key.length + 4 : 1;
      members++;
      keys.push(key);
      if (key === "__proto__") setOwn(result, key, copy(member));
      else result[key] = copy(member);
      keys.pop();
      if (refused) break;
    }
    return result;
  };
  const json = copy(sent ?? null);
  // A number counted as one character may take 25.
  if (!refused && size * 25 > settings.argumentBytes && exceedsBytes(JSON.stringify(json), settings.argumentBytes)) {
    return tooLarge(settings);
  }
  return refused ?? { ok: true, json, bulky: members > MANY_MEMBERS };
}
