import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { setTimeout as sleep } from "node:timers/promises";
import { SetupError } from "toolhaft";
import { sqliteStore } from "toolhaft/sqlite";
import { expect, onTestFinished, test, vi } from "vitest";
import { requireProgram } from "../../support/programs.js";
import { record, scratchFile, storeAt } from "./backends.js";

function change(path: string, sql: string): void {
  using database = new DatabaseSync(path);
  database.exec(sql);
}

function spoiled(spoil: (path: string) => void): (path: string) => void {
  return (path) => {
    sqliteStore(path).close();
    spoil(path);
  };
}

test.each<[string, (path: string) => void, string]>([
  ["a text file", (path) => writeFileSync(path, "order,amount\n".repeat(500)), "not a database"],
  ["a short file", (path) => writeFileSync(path, "{}"), "not a database"],
  ["a file of one byte", (path) => writeFileSync(path, "x"), "not a database"],
  ["a store cut short", spoiled((path) => writeFileSync(path, readFileSync(path).subarray(0, 6000))), "corrupt"],
  ["another program's database", (path) => change(path, "CREATE TABLE orders (id)"), "another program's"],
  ["a newer format", spoiled((path) => change(path, "UPDATE toolhaft_format SET version = 99")), "format 99"],
  ["a store without its version", spoiled((path) => change(path, "DELETE FROM toolhaft_format")), "damaged"],
  ["a store without its records", spoiled((path) => change(path, "DROP TABLE toolhaft_records")), "no such table"],
])("names %s and leaves it as it is", (_what, make, cause) => {
  const path = scratchFile("store.db");
  make(path);
  const before = readFileSync(path);
  expect(() => sqliteStore(path)).toThrow(SetupError);
  expect(() => sqliteStore(path)).toThrow(new RegExp(`"${path}".*${cause}`));
  expect(readFileSync(path).equals(before)).toBe(true);
});

test("names damage that only a later read meets", async () => {
  const path = scratchFile("store.db");
  spoiled(() => writeFileSync(path, readFileSync(path).fill(0xff, 2 * 4096)))(path);
  await expect(storeAt(path).put(record("a"), undefined)).rejects.toThrow(`"${path}" is corrupt`);
});

test("names a path that cannot be opened", () => {
  const missing = scratchFile("missing/store.db");
  for (const path of [missing, dirname(dirname(missing))]) {
    expect(() => sqliteStore(path)).toThrow(`"${path}" cannot be opened`);
  }
});

test("names a file that stays locked, when opening and when writing", async () => {
  const path = scratchFile("store.db");
  using other = new DatabaseSync(path);
  other.exec("BEGIN EXCLUSIVE");
  expect(() => sqliteStore(path, { retryFor: 50 })).toThrow(`"${path}" is locked`);
  other.exec("ROLLBACK");
  const store = storeAt(path, { retryFor: 50 });
  other.exec("BEGIN IMMEDIATE");
  await expect(store.put(record("a"), undefined)).rejects.toThrow(`"${path}" is locked`);
});

test("waits for a lock without holding the process up", async () => {
  const path = scratchFile("store.db");
  const store = storeAt(path);
  using other = new DatabaseSync(path);
  other.exec("BEGIN IMMEDIATE");
  const writing = store.put(record("a"), undefined);
  await sleep(50);
  other.exec("COMMIT");
  expect(await writing).toBe(true);
});

test("shares an open database, but never writes inside its transaction or closes it", async () => {
  using database = new DatabaseSync(scratchFile("shop.db"));
  database.exec("CREATE TABLE orders (id); PRAGMA synchronous = OFF");
  const store = sqliteStore(database, { retryFor: 20 });
  database.exec("BEGIN");
  await expect(store.put(record("a"), undefined)).rejects.toThrow("inside your open transaction");
  database.exec("ROLLBACK");
  expect(await store.put(record("a"), undefined)).toBe(true);
  store.close();
  await expect(store.get("a")).rejects.toThrow("was closed");
  expect(database.prepare("PRAGMA synchronous").get()).toEqual({ synchronous: 2 });
});

test("a migration that fails midway leaves nothing behind", () => {
  using database = new DatabaseSync(scratchFile("shop.db"));
  database.exec("CREATE TABLE toolhaft_log (id)");
  expect(() => sqliteStore(database)).toThrow("toolhaft_log already exists");
  expect(database.prepare("SELECT name FROM sqlite_master").all()).toEqual([{ name: "toolhaft_log" }]);
});

test("is durable only in a file", () => {
  expect([storeAt(":memory:").durable, storeAt(scratchFile("store.db")).durable]).toEqual([false, true]);
});

test("keeps finished and paused records for seven days, and unknown ones for good", async () => {
  const store = storeAt(":memory:");
  const states = ["finished", "waiting", "unknown", "running"] as const;
  const start = Date.now();
  onTestFinished(() => void vi.useRealTimers());
  for (const state of states) await store.put(record(state, state), undefined);
  const leftAfter = async (days: number): Promise<unknown[]> => {
    vi.setSystemTime(start + days * 86_400_000);
    await store.put(record(`day ${days}`), undefined);
    return (await Promise.all(states.map((state) => store.get(state)))).flatMap((found) => found?.state ?? []);
  };
  expect(await leftAfter(6.99)).toEqual(states);
  expect(await leftAfter(7.01)).toEqual(["unknown", "running"]);
});

test("on Node 20, a better-sqlite3 database keeps the contract, and node:sqlite reads what it wrote", async () => {
  const path = scratchFile("store.db");
  const program = `
    import Database from ${JSON.stringify(requireProgram.resolve("better-sqlite3"))};
    import { sqliteStore } from "toolhaft/sqlite";
    import { storeSuite } from "toolhaft/testing";
    const open = (options) => sqliteStore(new Database(process.argv[1]), options);
    for (const { run } of storeSuite(open)) await run();
    await open().put(${JSON.stringify(record("from 20"))}, undefined);
    console.log(process.version);`;
  const output = execFileSync(process.env["NODE20"]!, ["--input-type=module", "-e", program, path], {
    encoding: "utf8",
  });
  expect(output).toMatch(/^v20\./);
  expect(await storeAt(path).get("from 20")).toMatchObject(record("from 20"));
});
