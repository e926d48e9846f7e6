import { memoryStore, type RecordLabels, type Store } from "toolhaft";
import { storeSuite } from "toolhaft/testing";
import { describe, expect, test } from "vitest";
import { releasedStore } from "./released-store.js";

describe.concurrent("the memory store", () => {
  for (const { name, run } of storeSuite(memoryStore)) test(name, run);
});

describe.concurrent("a store with no optional methods", () => {
  for (const { name, run } of storeSuite(releasedStore)) test(name, run);
});

const FAULTS: [fault: string, rule: RegExp, spoil: (store: Store) => Partial<Store>][] = [
  [
    "ignores the expected revision",
    /^replaces a record only/,
    (store) => ({ put: async (record) => store.put(record, (await store.get(record.key))?.revision) }),
  ],
  [
    "checks and writes in two steps",
    /racing writers create/,
    (store) => ({
      async put(record, expected) {
        if ((await store.get(record.key))?.revision !== expected) return false;
        await store.put(record, expected);
        return true;
      },
    }),
  ],
  [
    "rewrites JSON",
    /exactly as they were written/,
    (store) => ({ put: (record, at) => store.put({ ...record, data: JSON.stringify(JSON.parse(record.data)) }, at) }),
  ],
  ["folds the case of keys", /keeps keys apart/, (store) => ({ get: (key) => store.get(key.toLowerCase()) })],
  ["lists one page", /^lists every/, (store) => ({ list: async (state) => (await store.list(state)).slice(0, 100) })],
  ["sorts the log as text", /log in order/, (store) => ({ log: async (key) => (await store.log(key)).sort() })],
  ["only says that it renewed", /^starts a lapsed lease/, () => ({ renew: async () => true })],
  ["finds with no limit", /by position/, (store) => ({ find: (query) => store.find!({ ...query, limit: 1000 }) })],
  [
    "pages by position alone",
    /by position/,
    (store) => ({ find: ({ after, ...query }) => store.find!({ ...query, after: after && { ...after, key: "~" } }) }),
  ],
  ["ignores dueBy", /every condition/, (store) => ({ find: (query) => store.find!({ ...query, dueBy: undefined }) })],
  [
    "keeps a record's first labels",
    /last write alone/,
    (store) => {
      let first: RecordLabels | undefined;
      return { put: (record, at) => store.put({ ...record, labels: (first ??= record.labels) }, at) };
    },
  ],
  [
    "ignores keepUntil",
    /keepUntil/,
    (store) => ({
      put(record, at) {
        if (record.state === "finished") setTimeout(() => void store.remove(record.key, record.revision), 50);
        return store.put(record, at);
      },
    }),
  ],
  [
    "gives the start of a log as its tail",
    /has tail/,
    (store) => ({ tail: async (key, n) => (await store.log(key)).slice(0, n) }),
  ],
  ["erases no log", /has erase/, (store) => ({ erase: (record, at) => store.put(record, at) })],
];

test.concurrent.each(FAULTS)("the suite fails a store that %s", async (_fault, rule, spoil) => {
  const checks = storeSuite((options) => {
    const store = memoryStore(options);
    return { ...store, ...spoil(store) };
  });
  await expect(checks.find(({ name }) => rule.test(name))?.run()).rejects.toThrow("The store broke its contract");
});
