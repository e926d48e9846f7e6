import { setOwn } from "./json.js";

/**
 * A deep copy of arrays and plain objects. Instances of classes are shared, since a copy would lose their methods.
 * For a value that may hold a cycle, pass a new map as `copies`.
 */
export function copyData<T>(value: T, copies?: Map<unknown, unknown>): T {
  if (typeof value !== "object" || value === null) return value;
  if (copies?.has(value)) return copies.get(value) as T;
  if (Array.isArray(value)) {
    const items: unknown[] = [];
    copies?.set(value, items);
    for (const item of value) items.push(copyData(item, copies));
    return items as T;
  }
  if (Object.getPrototypeOf(value) !== Object.prototype) return value;
  const copy = { ...value } as Record<string, unknown>;
  copies?.set(value, copy);
  for (const key in copy) if (typeof copy[key] === "object") setOwn(copy, key, copyData(copy[key], copies));
  return copy as T;
}
