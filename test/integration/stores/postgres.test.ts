import { setTimeout as sleep } from "node:timers/promises";
import { SetupError, tool, toolbox } from "toolhaft";
import { type PostgresPool, postgresStore } from "toolhaft/postgres";
import { storeSuite } from "toolhaft/testing";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { poolAt, record, storeAt, useOwnServer } from "./backends.js";

const server = useOwnServer();
let url: string;
beforeEach(async () => void (url = await server().createDatabase()));

const withSetting = (setting: string): string => `${url}?options=${encodeURIComponent(`-c ${setting}`)}`;

/** The real pool, with `after` told of each query once the server has answered it. */
function watchedPool(after: () => void): PostgresPool {
  const pool = poolAt(url);
  const query: PostgresPool["query"] = (sent) => pool.query(sent).finally(after);
  return { query, on: (event, listener) => pool.on(event, listener) };
}

test("refuses a newer format by name, and changes nothing", async () => {
  await storeAt(url).get("a");
  const pool = poolAt(url);
  await pool.query("UPDATE toolhaft_format SET version = 99");
  const writing = storeAt(url).put(record("a"), undefined);
  await expect(writing).rejects.toThrow(SetupError);
  await expect(writing).rejects.toThrow(/"test_\d+" has format 99.*Upgrade Toolhaft/);
  expect((await pool.query("TABLE toolhaft_records")).rows).toEqual([]);
});

test("a migration that fails midway leaves nothing behind, and is tried again", async () => {
  const pool = poolAt(url);
  await pool.query("CREATE TABLE toolhaft_log (id integer)");
  const store = postgresStore(pool);
  await expect(store.get("a")).rejects.toThrow('"toolhaft_log" already exists');
  const { rows } = await pool.query("SELECT tablename FROM pg_tables WHERE schemaname = 'public'");
  expect(rows).toEqual([{ tablename: "toolhaft_log" }]);
  await pool.query("DROP TABLE toolhaft_log");
  expect(await store.put(record("a"), undefined)).toBe(true);
});

test("refuses a database that could not hold every result", async () => {
  const latin = await server().createDatabase("--encoding=LATIN1", "--template=template0");
  await expect(storeAt(latin).get("a")).rejects.toThrow(/LATIN1.*UTF8/);
});

test("once set up, needs no right to create tables", async () => {
  await storeAt(url).get("a");
  await poolAt(url).query(
    "CREATE ROLE clerk; GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO clerk",
  );
  const store = storeAt(withSetting("role=clerk"));
  expect([await store.put(record("a"), undefined), await store.append("a", "a-finished", "1")]).toEqual([true, true]);
});

test("makes the schema that it is given, and never finds another's tables by the search path", async () => {
  await storeAt(url).put(record("a"), undefined);
  const pool = poolAt(withSetting("search_path=tenant-B,public"));
  const stores = ["tenant-B", "tenant_c"].map((schema) => postgresStore(pool, { schema }));
  expect(await Promise.all(stores.map((store) => store.get("a")))).toEqual([undefined, undefined]);
  expect(await Promise.all(stores.map((store) => store.put(record("a"), undefined)))).toEqual([true, true]);
  expect(() => postgresStore(pool, { schema: 'a"; DROP TABLE x; --' })).toThrow(/invalid "schema"/);
});

test("under a role that cannot change format 1's tables, still pauses, and names the migration for what needs it", async () => {
  await storeAt(url).get("a");
  const owner = poolAt(url);
  await owner.query(`ALTER TABLE toolhaft_records DROP labelled, DROP owner, DROP list, DROP position, DROP due_at;
    CREATE ROLE teller; GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO teller`);
  const open = () =>
    toolbox([tool({ name: "pay", description: "Pays.", approval: true, execute: () => "Paid." })], {
      store: storeAt(withSetting("role=teller")),
    });
  const box = open();
  for (const id of ["1", "2"]) await box.execute({ id, name: "pay", arguments: {} });
  const [first, second] = await box.approvals();
  await box.decide(first!.id, { approved: true });
  expect(await box.resume(first!.id)).toMatchObject({ artifact: "Paid." });

  const refusal = (await box.pauses().catch((error: unknown) => error)) as SetupError;
  expect(refusal).toBeInstanceOf(SetupError);
  await owner.query(refusal.message.slice(refusal.message.indexOf("ALTER TABLE")));
  expect(await open().pauses()).toMatchObject([{ id: second!.id }]);
});

test("keeps separate stores in separate schemas", async () => {
  await poolAt(url).query("CREATE SCHEMA tenant");
  const stores = [storeAt(url), storeAt(withSetting("search_path=tenant"))];
  expect(await Promise.all(stores.map((store) => store.put(record("a"), undefined)))).toEqual([true, true]);
});

test("sets up and races correctly where transactions are serializable by default", async () => {
  const strict = withSetting("default_transaction_isolation=serializable");
  await Promise.all(Array.from({ length: 6 }, () => storeAt(strict).get("a")));
  const races = storeSuite((options) => storeAt(strict, options)).filter(({ name }) => /racing|never both/.test(name));
  expect(races).toHaveLength(4);
  for (const { run } of races) await run();
});

test("tells time by the database's clock", async () => {
  const store = storeAt(url);
  await store.put(record("busy", "running"), undefined);
  await store.put(record("done"), undefined);
  onTestFinished(() => void vi.useRealTimers());
  vi.setSystemTime(Date.now() + 30 * 86_400_000);
  await store.put(record("later"), undefined);
  expect([await store.get("busy"), await store.get("done")]).toMatchObject([{ lapsed: false }, record("done")]);
});

test("makes one round trip for a write", async () => {
  let queries = 0;
  const store = postgresStore(watchedPool(() => queries++));
  await store.put(record("first"), undefined);
  queries = 0;
  await store.put(record("a", "running"), undefined);
  await store.put(record("a"), "a-running");
  expect(queries).toBe(2);
});

test("goes on when its prepared statements vanish, as they do behind a transaction pooler", async () => {
  const pool = poolAt(url);
  const store = postgresStore(pool);
  for (const key of ["a", "b", "c"]) {
    expect(await store.put(record(key), undefined)).toBe(true);
    await pool.query("DEALLOCATE ALL");
  }
});

test("a write whose reply is lost counts once, and as written", async () => {
  let losing = false;
  const store = postgresStore(
    watchedPool(() => {
      if (!losing) return;
      losing = false;
      throw new Error("Connection terminated unexpectedly");
    }),
  );
  const unheard = (write: () => Promise<boolean>): Promise<boolean> => ((losing = true), write());
  await store.put(record("taken"), undefined);
  expect(await unheard(() => store.put(record("taken", "running"), undefined))).toBe(false);
  expect(await unheard(() => store.put(record("a", "running"), undefined))).toBe(true);
  expect(await unheard(() => store.append("a", "a-running", "1"))).toBe(true);
  expect(await unheard(() => store.put(record("a"), "a-running"))).toBe(true);
  expect(await store.log("a")).toEqual(["1"]);
  expect(await unheard(() => store.remove("a", "a-finished"))).toBe(true);
});

test("an entry cannot slip in behind a takeover that has not yet committed", async () => {
  const store = storeAt(url);
  await store.put(record("run", "running"), undefined);
  const rival = await poolAt(url).connect();
  await rival.query("BEGIN; UPDATE toolhaft_records SET revision = 'rival'");
  const appending = store.append("run", "run-running", "1");
  await sleep(100);
  await rival.query("COMMIT");
  rival.release();
  expect(await appending).toBe(false);
});

test("a crash loses no write, even where commits do not wait for the disk by default", async () => {
  const store = storeAt(withSetting("synchronous_commit=off"), { retryFor: 60_000 });
  const keys = Array.from({ length: 50 }, (_, position) => String(position));
  for (const key of keys) await store.put(record(key), undefined);
  await server().restart("immediate");
  expect(await Promise.all(keys.map((key) => store.get(key)))).toMatchObject(keys.map((key) => record(key)));
});

test("fails by name while the server is down, and sets itself up when it is back", async () => {
  const [hasty, patient] = [storeAt(url, { retryFor: 20 }), storeAt(url, { retryFor: 60_000 })];
  await server().halt();
  const writing = patient.put(record("a"), undefined);
  await expect(hasty.get("a")).rejects.toThrow(/PostgreSQL store failed.*ECONNREFUSED/);
  await server().start();
  expect(await writing).toBe(true);
  expect(await hasty.get("a")).toMatchObject(record("a"));
});
