// The rules for the methods that a store need not have.
import type { RecordLabels, RecordQuery, Store, StoreRecord } from "../protocol/store.js";
import { create, draft, holds, replace, rewrite, type Rules, same } from "./store-checks.js";

type Having<Method extends keyof Store> = Store & Required<Pick<Store, Method>>;

const SHORT_RETENTION = 50;
/** Positions are times in microseconds, which neither 32 bits nor a float's can hold. */
const LATE = 2 ** 52;

export function optionalRules(openWithRetention: (retention: number) => Promise<Store>): Rules {
  return {
    ...ifItHas("find", findRules),
    ...ifItHas("find", {
      "keeps a record past its retention, until its keepUntil": async () =>
        outlastsRetention(await openWithRetention(SHORT_RETENTION)),
    }),
    ...ifItHas("tail", tailRules),
    ...ifItHas("erase", eraseRules),
  };
}

function ifItHas<Method extends keyof Store>(method: Method, rules: Rules<Having<Method>>): Rules {
  return Object.fromEntries(
    Object.entries(rules).map(([name, rule]) => [
      `if it has ${method}, ${name}`,
      async (store: Store) => (store[method] ? rule(store as Having<Method>) : undefined),
    ]),
  );
}

const findRules: Rules<Having<"find">> = {
  async "gives records by position and then by key, a page at a time"(store) {
    const owner = crypto.randomUUID();
    const places = [
      [0, "z"],
      [9, "y"],
      [10, "B"],
      [10, "a"],
      [10, "b"],
      [LATE, "d"],
      [LATE + 1, "c"],
    ] as const;
    const records = places.map(([position, name]) => ({ ...labelled({ owner, position }), key: `${owner}:${name}` }));
    for (const record of records.toReversed()) await create(store, record);
    await finds(store, { owner }, records);
    for (const [index, { key, labels }] of records.entries()) {
      const after = { position: labels.position, key };
      await finds(store, { owner, after, limit: 2 }, records.slice(index + 1, index + 3));
    }
  },
  async "finds only the records that meet every condition"(store) {
    const [owner, list] = [`"o'%${crypto.randomUUID()}"`, crypto.randomUUID()];
    const now = Date.now();
    const overdue = labelled({ owner, list, position: 1, dueAt: 0 });
    const later = labelled({ owner, list, position: 2, dueAt: now + 1 });
    const due = labelled({ owner, position: 3, dueAt: now });
    const never = labelled({ owner, list, position: 4 });
    const others = labelled({ owner: owner.toUpperCase(), list, position: 5, dueAt: now });
    for (const record of [overdue, later, due, never, others, draft("waiting")]) await create(store, record);
    await finds(store, { owner }, [overdue, later, due, never]);
    await finds(store, { list }, [overdue, later, never, others]);
    await finds(store, { owner, list }, [overdue, later, never]);
    await finds(store, { owner, dueBy: now }, [overdue, due]);
    await finds(store, { list, dueBy: now, after: { position: 1, key: overdue.key } }, [others]);
    await finds(store, { list, dueAfter: now }, [later]);
    await finds(store, { list, dueAfter: 0, limit: 1 }, [later]);
  },
  async "finds a record in any state, by the labels of its last write alone"(store) {
    const [owner, list] = [crypto.randomUUID(), crypto.randomUUID()];
    let record: StoreRecord = await create(store, labelled({ owner, list, position: 1, dueAt: 0 }));
    for (const state of ["running", "unknown", "finished"] as const) {
      const next = { ...rewrite(record, state), labels: { owner, position: 0 } };
      same("put with other labels", await store.put(next, record.revision), true);
      same("put at an old revision", await store.put(record, record.revision), false);
      await finds(store, { owner }, [(record = next)]);
      await finds(store, { list }, []);
      await finds(store, { owner, dueBy: Date.now() }, []);
    }
    await store.remove(record.key, record.revision);
    await finds(store, { owner }, []);
  },
};

/** Stores clear on a timer or as they are written to, so this gives them both time and writes. */
async function outlastsRetention(store: Store): Promise<void> {
  const labels = { position: 0, keepUntil: Date.now() + 3_600_000 };
  const [waiting, finished] = [
    { ...draft("waiting"), labels },
    { ...draft("finished"), labels },
  ];
  for (const record of [waiting, finished]) await create(store, record);
  await store.append(waiting.key, waiting.revision, "1");
  const plain = await create(store, draft("finished"));
  for (let rounds = 0; rounds < 10 && (await store.get(plain.key)); rounds++) {
    await new Promise((resolve) => setTimeout(resolve, 2 * SHORT_RETENTION));
    await create(store, draft("finished"));
  }
  for (const record of [waiting, finished]) await holds(store, withoutLabels(record));
  same("log", await store.log(waiting.key), ["1"]);
}

const tailRules: Rules<Having<"tail">> = {
  async "gives the end of a log, oldest first"(store) {
    const { key, revision } = await create(store, draft("running"));
    same("tail of an empty log", await store.tail(key, 3), []);
    const entries = Array.from({ length: 12 }, (_, position) => String(position));
    for (const entry of entries) await store.append(key, revision, entry);
    for (const count of [1, 4, 12, 100]) same(`tail of ${count}`, await store.tail(key, count), entries.slice(-count));
    same("tail under a key with no record", await store.tail(draft("running").key, 3), []);
  },
};

const eraseRules: Rules<Having<"erase">> = {
  async "replaces a record and deletes its log, only at the expected revision"(store) {
    const first = await create(store, draft("running"));
    await store.append(first.key, first.revision, "1");
    const second = await replace(store, first, "finished");
    const erased = rewrite(second);
    same("erase at an old revision", await store.erase(erased, first.revision), false);
    await holds(store, second);
    same("log after a refused erase", await store.log(first.key), ["1"]);
    same("erase", await store.erase(erased, second.revision), true);
    await holds(store, erased);
    same("log after erase", await store.log(first.key), []);
  },
};

function labelled(labels: RecordLabels): StoreRecord & { labels: RecordLabels } {
  return { ...draft("waiting"), labels };
}

function withoutLabels({ key, revision, state, data }: StoreRecord): StoreRecord {
  return { key, revision, state, data };
}

async function finds(store: Having<"find">, query: Partial<RecordQuery>, expected: StoreRecord[]): Promise<void> {
  const found = await store.find({ limit: 100, ...query });
  const what = `find(${JSON.stringify(query)})`;
  same(
    `the keys of ${what}`,
    found.map(({ key }) => key),
    expected.map(({ key }) => key),
  );
  same(
    what,
    found,
    expected.map((record) => ({ ...withoutLabels(record), lapsed: false })),
  );
}
