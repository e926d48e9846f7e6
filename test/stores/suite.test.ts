import { memoryStore, type Store } from "toolhaft";
import { storeSuite } from "toolhaft/testing";
import { describe, expect, test } from "vitest";

describe.concurrent("the memory store", () => {
  for (const { name, run } of storeSuite(memoryStore)) test(name, run);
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
];

test.concurrent.each(FAULTS)("the suite fails a store that %s", async (_fault, rule, spoil) => {
  const checks = storeSuite((options) => {
    const store = memoryStore(options);
    return { ...store, ...spoil(store) };
  });
  await expect(checks.find(({ name }) => rule.test(name))?.run()).rejects.toThrow("The store broke its contract");
});
