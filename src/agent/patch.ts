import { isRecord, setOwn } from "../protocol/json.js";

/** Sets the JSON text at a path, or with no text deletes what is there. */
export type Patch = { path: string[]; json?: string };

type Container = Record<string, unknown>;

const isPlain = (value: unknown): value is Container =>
  isRecord(value) && Object.getPrototypeOf(value) === Object.prototype;
const own = (container: object, key: string): unknown =>
  Object.hasOwn(container, key) ? (container as Container)[key] : undefined;

/** What turns one JSON value into another. Storing these keeps a run's record linear where its state grows each step. */
export function difference(before: unknown, after: unknown, path: string[] = [], patches: Patch[] = []): Patch[] {
  if (before === after) return patches;
  if (Array.isArray(before) && Array.isArray(after)) {
    if (after.length < before.length) patches.push({ path: [...path, "length"], json: String(after.length) });
    for (let index = 0; index < after.length; index++) {
      if (before[index] !== (after[index] ?? null))
        difference(before[index], after[index] ?? null, [...path, String(index)], patches);
    }
  } else if (isPlain(before) && isPlain(after)) {
    for (const key of Object.keys({ ...before, ...after }))
      difference(own(before, key), own(after, key), [...path, key], patches);
  } else {
    const json = JSON.stringify(after) as string | undefined;
    if (json !== JSON.stringify(before)) patches.push({ path, json });
  }
  return patches;
}

export function applyPatches(root: object, patches: readonly Patch[]): void {
  for (const { path, json } of patches) {
    const parent = path.slice(0, -1).reduce((container, key) => own(container, key) as object, root);
    const key = path.at(-1) as string;
    if (json === undefined) Reflect.deleteProperty(parent, key);
    else if (Array.isArray(parent)) Reflect.set(parent, key, JSON.parse(json));
    else setOwn(parent, key, JSON.parse(json));
  }
}
