// What the rules of the store suite are written with.
import { canonicalJson } from "../protocol/canonical-json.js";
import type { RecordState, Store, StoreRecord } from "../protocol/store.js";

export type Rules<Subject = Store> = Record<string, (store: Subject) => Promise<void>>;

export function draft(state: RecordState): StoreRecord {
  const revision = crypto.randomUUID();
  return { key: `suite:${crypto.randomUUID()}`, revision, state, data: JSON.stringify({ revision }) };
}

export function rewrite({ key }: StoreRecord, state: RecordState = "finished"): StoreRecord {
  return { ...draft(state), key };
}

export async function create(store: Store, record: StoreRecord): Promise<StoreRecord> {
  same("put of a new record", await store.put(record, undefined), true);
  return record;
}

export async function replace(store: Store, record: StoreRecord, state: RecordState): Promise<StoreRecord> {
  const next = rewrite(record, state);
  same("put at the stored revision", await store.put(next, record.revision), true);
  return next;
}

export async function holds(store: Store, record: StoreRecord): Promise<void> {
  same("get", await store.get(record.key), { ...record, lapsed: false });
}

export function same(what: string, actual: unknown, expected: unknown): void {
  const [got, wanted] = [actual, expected].map((value) => (value === undefined ? "undefined" : canonicalJson(value)));
  if (got === wanted) return;
  throw new Error(`The store broke its contract: ${what} gave ${got!.slice(0, 300)}, not ${wanted!.slice(0, 300)}.`);
}
