import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pg from "pg";
import type { Store, StoreRecord } from "toolhaft";
import { postgresStore } from "toolhaft/postgres";
import { sqliteStore, type StoreOptions } from "toolhaft/sqlite";
import { afterAll, afterEach, beforeAll } from "vitest";
import { createDatabase } from "../../support/database.js";
import { type Postgres, startPostgres } from "../../support/postgres.js";

export const BACKENDS = ["SQLite", "PostgreSQL"] as const;
export type Backend = (typeof BACKENDS)[number];

const closers: (() => unknown)[] = [];
afterEach(async () => {
  for (const close of closers.splice(0).reverse()) await close();
});

/** A path in a folder that is deleted after the test. */
export function scratchFile(name: string): string {
  const folder = mkdtempSync(join(tmpdir(), "toolhaft-stores-"));
  closers.push(() => rmSync(folder, { recursive: true }));
  return join(folder, name);
}

export function poolAt(connectionString: string): pg.Pool {
  const pool = new pg.Pool({ connectionString });
  closers.push(() => pool.end());
  return pool;
}

/** Opens the store at a connection string or a path, until the test ends. */
export function storeAt(place: string, options?: StoreOptions): Store {
  if (place.startsWith("postgres:")) return postgresStore(poolAt(place), options);
  const store = sqliteStore(place, options);
  closers.push(() => store.close());
  return store;
}

/** The path or connection string of a new, empty store. */
export async function emptyPlace(backend: Backend): Promise<string> {
  return backend === "SQLite" ? scratchFile("store.db") : createDatabase();
}

/** Runs a PostgreSQL server for the calling file alone, whose tests may then stop it. */
export function useOwnServer(): () => Postgres {
  let server: Postgres;
  beforeAll(async () => void (server = await startPostgres()));
  afterAll(() => server.stop());
  return () => server;
}

export function record(key: string, state: StoreRecord["state"] = "finished"): StoreRecord {
  return { key, state, revision: `${key}-${state}`, data: "{}" };
}
