import type { RecordLabels, RecordQuery, Store, StoredRecord } from "../protocol/store.js";
import { type Seen, seenOf } from "./handle.js";
import { type AnyRecord, type CallRecord, decodeIfKnown, labelsOf, labelsOfStored } from "./records.js";

export type Listed<Kind extends AnyRecord = AnyRecord> = Seen<Kind> & { readonly key: string };

const PAGE = 100;
const LARGEST_PAGE = 10_000;

function readable(records: readonly StoredRecord[]): Listed[] {
  return records.flatMap((stored) => {
    const record = decodeIfKnown(stored);
    return record ? [{ ...seenOf(stored, record), key: stored.key }] : [];
  });
}

export function isCall(listed: Listed): listed is Listed<CallRecord> {
  return listed.record.kind === "call";
}

/** Every record in one state that this release can read. */
export async function listRecords(store: Store, state: Parameters<Store["list"]>[0]): Promise<Listed[]> {
  return readable(await store.list(state));
}

/** The waiting records that match, a page at a time. A store without `find` has all of them read instead. */
export async function* findWaiting(store: Store, query: Partial<RecordQuery>): AsyncGenerator<Listed> {
  if (!store.find) {
    const all = (await listRecords(store, "waiting")).map((listed) => ({ ...listed, labels: labelsOf(listed) }));
    return yield* matching(all, query);
  }
  for await (const stored of findStored(store, query)) yield* readable([stored]);
}

/** Every record that matches, in a store that has `find`. It is asked for a page at a time. */
export async function* findStored(store: Store, query: Partial<RecordQuery>): AsyncGenerator<StoredRecord> {
  let { after } = query;
  for (let limit = query.limit ?? PAGE; ;) {
    const page = (await store.find?.({ ...query, after, limit })) ?? [];
    const isLast = page.length < limit;
    // Only a record that can be read gives a position to go on from, so a page with none is asked for at twice the size.
    const end = page.findLastIndex((stored) => labelsOfStored(stored));
    yield* isLast ? page : page.slice(0, end + 1);
    if (isLast) return;
    const last = page[end];
    if (last) after = { position: labelsOfStored(last)?.position ?? 0, key: last.key };
    // Each page of what is due sorts all that is due, so a long backlog must take few pages.
    if (!last || limit < LARGEST_PAGE) limit *= 2;
  }
}

/** What `find` must give, without its limit, for a store that can hold its candidates in memory. */
export function matching<Item extends { key: string; labels?: RecordLabels }>(
  candidates: Iterable<Item>,
  { owner, list, dueBy, dueAfter, after }: Partial<RecordQuery>,
): Item[] {
  const placeOf = ({ key, labels }: Item): Place => ({ key, position: labels?.position ?? 0 });
  const isMatch = (item: Item): boolean => {
    const { labels } = item;
    return (
      labels !== undefined &&
      (owner === undefined || labels.owner === owner) &&
      (list === undefined || labels.list === list) &&
      (dueBy === undefined || (labels.dueAt ?? Infinity) <= dueBy) &&
      (dueAfter === undefined || (labels.dueAt ?? -Infinity) > dueAfter) &&
      (after === undefined || compare(placeOf(item), after) > 0)
    );
  };
  return [...candidates].filter(isMatch).sort((a, b) => compare(placeOf(a), placeOf(b)));
}

type Place = NonNullable<RecordQuery["after"]>;

function compare(a: Place, b: Place): number {
  return a.position - b.position || Number(a.key > b.key) - Number(a.key < b.key);
}
