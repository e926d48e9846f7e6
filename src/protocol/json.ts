export type JsonValue = string | number | boolean | null | JsonValue[] | { [key: string]: JsonValue };

/** A JSON Schema, as a plain object. */
export type JsonSchema = { readonly [keyword: string]: unknown };

/** The schema of a tool's arguments as a model sees it: always an object. */
export type ObjectSchema = JsonSchema & { readonly type: "object" };

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Sets a key as `JSON.parse` would: `__proto__` becomes a property, never a prototype. */
export function setOwn(target: object, key: string | number, value: unknown): void {
  // Plain assignment is many times quicker, and the same for any key that is not inherited.
  if (!(key in Object.prototype)) (target as Record<string | number, unknown>)[key] = value;
  else Object.defineProperty(target, key, { value, writable: true, enumerable: true, configurable: true });
}

/** The JSON Pointer of a child. */
export function pointerTo(parent: string, key: PropertyKey): string {
  return `${parent}/${String(key).replaceAll("~", "~0").replaceAll("/", "~1")}`;
}
