import type { Awaitable } from "../protocol/awaitable.js";
import type { Store, StoreRecord } from "../protocol/store.js";
import { optionalRules } from "./optional-rules.js";
import { create, draft, holds, replace, rewrite, type Rules, same } from "./store-checks.js";

/** One rule of the store contract. `run` rejects, saying what differed, if the store breaks it. */
export type StoreCheck = { name: string; run: () => Promise<void> };

const LONG_LEASE = 60_000;
const SHORT_LEASE = 200;
const RACERS = 16;
const LISTED_STATES = ["running", "waiting", "unknown"] as const;
const STATES = [...LISTED_STATES, "finished"] as const;

/**
 * The store contract as checks for any test runner: `for (const { name, run } of storeSuite(open)) test(name, run)`.
 * `open` gives a store with the lease asked for. It need not be empty. The checks wait on real timers.
 * Each optional method is checked if the store has it. A store with `find` is also opened with a `retention`, in milliseconds.
 */
export function storeSuite(open: (options: { lease: number; retention?: number }) => Awaitable<Store>): StoreCheck[] {
  const checks = (rules: Rules, lease: number): StoreCheck[] =>
    Object.entries(rules).map(([name, rule]) => ({ name, run: async () => rule(await open({ lease })) }));
  const optional = optionalRules(async (retention) => open({ lease: LONG_LEASE, retention }));
  return [
    ...checks({ ...recordRules, ...logRules, ...raceRules, ...optional }, LONG_LEASE),
    ...checks(leaseRules, SHORT_LEASE),
  ];
}

const recordRules: Rules = {
  async "has the lease that it was opened with, and says whether it is durable"(store) {
    same("lease", store.lease, LONG_LEASE);
    same("the type of durable", typeof store.durable, "boolean");
  },
  async "changes nothing under a key that has no record"(store) {
    const record = draft("running");
    same("put with an expected revision", await store.put(rewrite(record), record.revision), false);
    same("renew", await store.renew(record.key, record.revision), false);
    same("append", await store.append(record.key, record.revision, "1"), false);
    same("remove", await store.remove(record.key, record.revision), false);
    same("get", await store.get(record.key), undefined);
    same("log", await store.log(record.key), []);
  },
  async "never creates a record over another"(store) {
    for (const state of STATES) {
      const record = await create(store, draft(state));
      same(`put over a ${state} record`, await store.put(rewrite(record), undefined), false);
      await holds(store, record);
    }
  },
  async "replaces a record only at the expected revision"(store) {
    for (const state of STATES) {
      const first = await create(store, draft("running"));
      const second = await replace(store, first, state);
      same("put at an old revision", await store.put(rewrite(first), first.revision), false);
      await holds(store, second);
      await holds(store, await replace(store, second, "running"));
    }
  },
  async "removes a record only at its revision, and frees its key"(store) {
    const first = await create(store, draft("running"));
    const second = await replace(store, first, "waiting");
    same("remove at an old revision", await store.remove(first.key, first.revision), false);
    await holds(store, second);
    same("remove", await store.remove(second.key, second.revision), true);
    same("get after remove", await store.get(second.key), undefined);
    await holds(store, await create(store, rewrite(first)));
  },
  async "renews only a running record at its revision"(store) {
    for (const state of STATES) {
      const record = await create(store, draft(state));
      same("renew at another revision", await store.renew(record.key, crypto.randomUUID()), false);
      same(`renew of a ${state} record`, await store.renew(record.key, record.revision), state === "running");
      await holds(store, record);
    }
  },
  async "lists every record under its present state"(store) {
    const records: StoreRecord[] = [];
    for (let count = 0; count < 120; count++) records.push(await create(store, draft("waiting")));
    for (const [position, state] of STATES.entries())
      records[position] = await replace(store, records[position]!, state);
    const removed = records.at(-1)!;
    await store.remove(removed.key, removed.revision);
    for (const state of LISTED_STATES) {
      const listed = await store.list(state);
      for (const record of records) {
        const expected = record.state === state && record !== removed ? [{ ...record, lapsed: false }] : [];
        same(
          `list("${state}")`,
          listed.filter(({ key }) => key === record.key),
          expected,
        );
      }
    }
  },
  async "keeps keys apart by case, spacing and their last character"(store) {
    const start = crypto.randomUUID();
    const long = "x".repeat(127 - start.length);
    const endings = ["", " ", "a", "A", "%", "_", `'";--\\$1?`, `${long}1`, `${long}2`];
    const records = endings.map((ending) => ({ ...draft("finished"), key: start + ending }));
    for (const record of records) await create(store, record);
    for (const record of records) await holds(store, record);
  },
  async "keeps data and log entries exactly as they were written"(store) {
    const odd = JSON.stringify("\0 \ud800 é 漢 🙂 '; --");
    for (const data of [`{ "b": 1.0, "a": 12345678901234567890, "a": [] }`, "7e0", odd, `"${"x".repeat(5e6)}"`]) {
      const record = await create(store, { ...draft("finished"), data });
      await holds(store, record);
      await store.append(record.key, record.revision, data);
      same("log", await store.log(record.key), [data]);
      await store.remove(record.key, record.revision);
    }
  },
};

const logRules: Rules = {
  async "keeps each log in order, with repeats, across writes of its record"(store) {
    const other = await create(store, draft("running"));
    let record = await create(store, draft("running"));
    const entries = Array.from({ length: 24 }, (_, position) => String((position * 7) % 11));
    for (const [position, entry] of entries.entries()) {
      same("append", await store.append(record.key, record.revision, entry), true);
      await holds(store, record);
      if (position % 3 === 0) record = await replace(store, record, STATES[position % STATES.length]!);
    }
    same("log", await store.log(record.key), entries);
    same("the log of another record", await store.log(other.key), []);
  },
  async "refuses an entry from a writer whose revision is old"(store) {
    const first = await create(store, draft("running"));
    await replace(store, first, "running");
    same("append at an old revision", await store.append(first.key, first.revision, "1"), false);
    same("log", await store.log(first.key), []);
  },
  async "removes a log with its record, and only then"(store) {
    const record = await create(store, draft("running"));
    await store.append(record.key, record.revision, "1");
    await store.remove(record.key, crypto.randomUUID());
    same("log after a refused remove", await store.log(record.key), ["1"]);
    await store.remove(record.key, record.revision);
    await create(store, rewrite(record));
    same("the log of a new record under the same key", await store.log(record.key), []);
  },
};

const raceRules: Rules = {
  async "lets one of many racing writers create a record"(store) {
    await race(store, draft("running"), undefined);
  },
  async "lets one of many racing writers replace a record"(store) {
    const record = await create(store, draft("waiting"));
    await race(store, record, record.revision);
  },
  async "lets a put or a remove at one revision win, never both"(store) {
    for (let round = 0; round < RACERS; round++) {
      const record = await create(store, draft("running"));
      const next = rewrite(record);
      const moves = [() => store.put(next, record.revision), () => store.remove(record.key, record.revision)];
      const won = await Promise.all((round % 2 ? moves : moves.toReversed()).map((move) => move()));
      same("the number of winners", won.filter(Boolean).length, 1);
    }
  },
  async "loses none of many racing log entries"(store) {
    const { key, revision } = await create(store, draft("running"));
    const entries = Array.from({ length: RACERS }, (_, position) => String(position));
    await Promise.all(entries.map((entry) => store.append(key, revision, entry)));
    same("log, sorted", (await store.log(key)).toSorted(), entries.toSorted());
  },
};

const leaseRules: Rules = {
  async "marks only a running record as lapsed, and still guards its key"(store) {
    const others = await Promise.all(STATES.slice(1).map((state) => create(store, draft(state))));
    const record = await create(store, draft("running"));
    await lapse(store, record);
    const listed = (await store.list("running")).find(({ key }) => key === record.key);
    same('list("running")', listed, { ...record, lapsed: true });
    same("put over a lapsed record", await store.put(rewrite(record), undefined), false);
    for (const other of others) await holds(store, other);
    await holds(store, await replace(store, record, "finished"));
  },
  async "starts a lapsed lease again on a renewal and on a put"(store) {
    let record = await create(store, draft("running"));
    await lapse(store, record);
    const renew = async (): Promise<void> => same("renew", await store.renew(record.key, record.revision), true);
    const put = async (): Promise<unknown> => (record = await replace(store, record, "running"));
    for (const restart of [renew, put]) {
      const started = performance.now();
      await restart();
      await lapse(store, record);
      // A slow machine only lengthens the wait, so this cannot fail by chance.
      same("whether the lease was held again", performance.now() - started > SHORT_LEASE * 0.9, true);
    }
  },
};

async function race(store: Store, record: StoreRecord, expected: string | undefined): Promise<void> {
  const racers = Array.from({ length: RACERS }, () => rewrite(record));
  const won = await Promise.all(racers.map((racer) => store.put(racer, expected)));
  same("the number of winners", won.filter(Boolean).length, 1);
  await holds(store, racers[won.indexOf(true)]!);
}

async function lapse(store: Store, { key }: StoreRecord): Promise<void> {
  for (let polls = 0; (await store.get(key))?.lapsed !== true; polls++) {
    if (polls === 100) throw new Error(`The store broke its contract: a lease of ${SHORT_LEASE} ms never lapsed.`);
    await new Promise((resolve) => setTimeout(resolve, SHORT_LEASE / 10));
  }
}
