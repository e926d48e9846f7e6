import { resolve } from "node:path";
import { explain } from "../stores/sqlite/database.js";
import { type SqliteDatabase, sqliteStore } from "../stores/sqlite/index.js";
import type { Store } from "../protocol/store.js";
import { UsageError } from "./exit.js";
import { importFromProject } from "./project-package.js";

type Driver = { default: new (path: string) => SqliteDatabase };

/** The store of `--store`. */
export async function openStore(file: string, toolsFile: string): Promise<Store> {
  if (file === "" || file === ":memory:") throw new UsageError("--store needs the path of a file.");
  return openSqlite(file, toolsFile, sqliteStore);
}

/** Node 20 has no SQLite, so there this takes better-sqlite3 from the project of `toolsFile`. */
export async function openSqlite<Made>(
  file: string,
  toolsFile: string,
  make: (source: string | SqliteDatabase) => Made,
): Promise<Made> {
  if (process.getBuiltinModule("node:sqlite")) return make(file);
  const driver = await importFromProject<Driver>("better-sqlite3", toolsFile);
  if (!driver) {
    throw new UsageError(
      `${file} needs SQLite, which Node ${process.versions.node} lacks. ` +
        `Use Node 22.13 or later, or run "npm install better-sqlite3" in your project.`,
    );
  }
  try {
    return make(new driver.default(resolve(file)));
  } catch (cause) {
    throw explain(`The SQLite store "${file}"`, cause, UsageError);
  }
}
