import { parse, stringify } from "devalue";
import { isRecord } from "../protocol/json.js";

const KEPT_CLASSES = [Date, Map, Set, RegExp, URL, URLSearchParams, ArrayBuffer];

const isBuffer = (value: unknown): value is Uint8Array => globalThis.Buffer?.isBuffer(value);
const isKept = (value: object): boolean =>
  ArrayBuffer.isView(value) || KEPT_CLASSES.some((type) => value instanceof type);
const isCode = (value: unknown): boolean =>
  typeof value === "function" || typeof value === "symbol" || value instanceof Promise;

const REDUCERS: Record<string, (value: unknown) => unknown> = {
  // Copied, because a Buffer is a view of a pool that holds other people's bytes too.
  Buffer: (value) => isBuffer(value) && new Uint8Array(value),
  Code: (value) => isCode(value) && [],
  Json: (value) => isRecord(value) && typeof value.toJSON === "function" && !isKept(value) && [value.toJSON()],
  Entries: (value) => isRecord(value) && Object.hasOwn(value, "__proto__") && Object.entries(value),
};

const REVIVERS = {
  Buffer: (bytes: Uint8Array) => globalThis.Buffer?.from(bytes) ?? bytes,
  Code: () => undefined,
  Json: ([json]: [unknown]) => json,
  Entries: (entries: [string, unknown][]) => Object.fromEntries(entries),
};

/**
 * A value as text that keeps `Date`, `Map`, `Set`, `bigint`, bytes and `undefined`. An instance of any other class
 * becomes plain data. Gives nothing for a value that cannot be read, as when a getter throws.
 */
export function writeExact(value: unknown): string | undefined {
  try {
    return stringify(value, REDUCERS, {
      operations: { shapeOf: (object: object) => ({ kind: "plain", keys: Object.keys(object) }) },
    });
  } catch {
    return undefined;
  }
}

export function readExact(text: string): unknown {
  return parse(text, REVIVERS);
}
