import pg from "pg";
import { memoryStore, SetupError } from "toolhaft";
import { postgresStore } from "toolhaft/postgres";
import { sqliteStore, type StoreOptions } from "toolhaft/sqlite";
import { expect, onTestFinished, test, vi } from "vitest";

test.each<[object, string]>([
  [{ lease: 0 }, '"lease"'],
  [{ lease: Infinity }, '"lease"'],
  [{ lease: "30s" }, '"lease"'],
  [{ retention: Number.NaN }, '"retention"'],
  [{ retryFor: -1 }, '"retryFor"'],
  [{ ttl: 5 }, 'no option "ttl"'],
])("both stores refuse the options %o", (options: StoreOptions, named) => {
  for (const open of [() => sqliteStore(":memory:", options), () => postgresStore(new pg.Pool(), options)]) {
    expect(open).toThrow(SetupError);
    expect(open).toThrow(named);
  }
});

test("memoryStore warns of an unknown option", () => {
  const warn = vi.spyOn(console, "warn").mockReturnValue();
  onTestFinished(() => warn.mockRestore());
  memoryStore({ maxByte: 5 } as object);
  expect(warn.mock.calls).toEqual([["%s", 'memoryStore() has no option "maxByte". Did you mean "maxBytes"?']]);
});

test.each(["", undefined, {}])("sqliteStore refuses %j, and says what it takes", (source) => {
  expect(() => sqliteStore(source as string)).toThrow("a file's path, or an open database");
});

test("without node:sqlite, a path is refused with the way round", () => {
  const lookUp = vi.spyOn(process, "getBuiltinModule").mockReturnValue(undefined);
  onTestFinished(() => lookUp.mockRestore());
  expect(() => sqliteStore("calls.db")).toThrow(/calls\.db.*Node 22\.13.*npm install better-sqlite3/);
});

test("postgresStore refuses anything but a pool", () => {
  for (const source of [new pg.Client(), "postgres://127.0.0.1/calls", undefined]) {
    expect(() => postgresStore(source as unknown as pg.Pool)).toThrow("needs a pool");
  }
});

test("many stores on one pool add one listener and open no connection", () => {
  const pool = new pg.Pool();
  for (let count = 0; count < 20; count++) postgresStore(pool);
  expect([pool.listenerCount("error"), pool.totalCount]).toEqual([1, 0]);
});
