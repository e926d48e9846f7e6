import { createRequire } from "node:module";
import { resolve } from "node:path";
import { explain } from "../adapters/sqlite/database.js";
import { type SqliteDatabase, sqliteStore } from "../adapters/sqlite/index.js";
import type { Store } from "../protocol/store.js";
import { UsageError } from "./exit.js";

type Driver = new (path: string) => SqliteDatabase;

/** The store of `--store`. Node 20 has no SQLite, so there it takes better-sqlite3 from the project of `toolsFile`. */
export function openStore(file: string, toolsFile: string): Store {
  if (process.getBuiltinModule("node:sqlite")) return sqliteStore(file);
  const Database = findDriver([toolsFile, "package.json"]);
  try {
    return sqliteStore(new Database(resolve(file)));
  } catch (cause) {
    throw explain(`The SQLite store "${file}"`, cause, UsageError);
  }
}

function findDriver(neighbours: readonly string[]): Driver {
  for (const neighbour of neighbours) {
    try {
      return createRequire(resolve(neighbour))("better-sqlite3") as Driver;
    } catch (thrown) {
      if ((thrown as NodeJS.ErrnoException).code !== "MODULE_NOT_FOUND") throw thrown;
    }
  }
  throw new UsageError(
    `--store needs SQLite, which Node ${process.versions.node} lacks. ` +
      `Use Node 22.13 or later, or run "npm install better-sqlite3" in your project.`,
  );
}
