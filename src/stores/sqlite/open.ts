import { statSync } from "node:fs";
import { resolve } from "node:path";
import { SetupError } from "../../protocol/errors.js";
import { explain, type SqliteDatabase } from "./database.js";
import type { Target } from "./set-up.js";

export function open(source: string | SqliteDatabase): Target {
  if (typeof source === "string" && source !== "") return openFile(source);
  if (typeof source === "string" || typeof source?.prepare !== "function") {
    throw new SetupError("sqliteStore needs a file's path, or an open database from node:sqlite or better-sqlite3.");
  }
  const { name, location } = source as { name?: string; location?: () => string | null };
  return { database: source, label: labelOf(name ?? location?.call(source) ?? ":memory:"), shared: true };
}

function openFile(path: string): Target {
  const file = path === ":memory:" ? path : resolve(path);
  const label = labelOf(file);
  const sqlite = process.getBuiltinModule("node:sqlite") as typeof import("node:sqlite") | undefined;
  if (!sqlite) {
    throw new SetupError(
      `${label} needs node:sqlite, which came with Node 22.13; this is ${process.version}. Upgrade Node, or run ` +
        `"npm install better-sqlite3" and pass an open database: sqliteStore(new Database(path)).`,
    );
  }
  try {
    // SQLite takes a file of one byte for an empty one, and would write over it.
    if (statSync(file, { throwIfNoEntry: false })?.size === 1) throw new Error("file is not a database");
    return { database: new sqlite.DatabaseSync(file), label, shared: false };
  } catch (error) {
    throw explain(label, error, SetupError);
  }
}

function labelOf(file: string): string {
  return `The SQLite store "${file}"`;
}
