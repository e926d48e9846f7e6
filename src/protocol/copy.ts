import { setOwn } from "./json.js";

/** A deep copy of arrays and plain objects. Instances of classes are shared, since a copy would lose their methods. */
export function copyData<T>(value: T, copies: Map<unknown, unknown> = new Map()): T {
  if (typeof value !== "object" || value === null) return value;
  if (copies.has(value)) return copies.get(value) as T;
  if (!Array.isArray(value) && Object.getPrototypeOf(value) !== Object.prototype) return value;
  const copy = Array.isArray(value) ? [] : {};
  copies.set(value, copy);
  for (const [key, member] of Object.entries(value)) setOwn(copy, key, copyData(member, copies));
  return copy as T;
}
