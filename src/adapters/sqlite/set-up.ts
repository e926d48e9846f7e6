import { SetupError } from "../../protocol/errors.js";
import { pendingMigrations } from "../sql-store/format.js";
import { pauses } from "../sql-store/retry.js";
import { inTransaction, isBusy, scalar, type SqliteDatabase } from "./database.js";

// A released migration is never edited: add another, and keep a database of the new format among the tests.
const MIGRATIONS = [
  `CREATE TABLE toolhaft_format (version INTEGER NOT NULL);
   INSERT INTO toolhaft_format VALUES (0);
   CREATE TABLE toolhaft_records (
     key TEXT NOT NULL PRIMARY KEY,
     revision TEXT NOT NULL,
     state TEXT NOT NULL,
     deadline INTEGER NOT NULL,
     data TEXT NOT NULL
   );
   CREATE INDEX toolhaft_records_by_state ON toolhaft_records (state, deadline);
   CREATE TABLE toolhaft_log (position INTEGER PRIMARY KEY, key TEXT NOT NULL, entry TEXT NOT NULL);
   CREATE INDEX toolhaft_log_by_key ON toolhaft_log (key);
   CREATE TRIGGER toolhaft_log_follows_record AFTER DELETE ON toolhaft_records
   BEGIN DELETE FROM toolhaft_log WHERE key = old.key; END;`,
];

/** `shared` says that the host opened the database itself, and so may keep tables of its own there. */
export type Target = { database: SqliteDatabase; label: string; shared: boolean };

/** Brings the database to the present format. Nothing is written to one that is refused. */
export function setUp(target: Target): void {
  const { database } = target;
  const outdated = migrationsFor(target).length > 0;
  // With less than FULL, a power cut could undo a claim whose write had already happened.
  database.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL");
  if (!outdated) return;
  database.exec("BEGIN IMMEDIATE");
  try {
    // Asked again under the lock, since another process may have got here first.
    for (const migration of migrationsFor(target)) database.exec(migration);
    database.exec(`UPDATE toolhaft_format SET version = ${MIGRATIONS.length}; COMMIT`);
  } finally {
    if (inTransaction(database)) database.exec("ROLLBACK");
  }
}

function migrationsFor({ database, label, shared }: Target): string[] {
  const tables = database.prepare("SELECT name FROM sqlite_master").all() as { name: string }[];
  if (tables.some(({ name }) => name === "toolhaft_format")) {
    return pendingMigrations(label, scalar(database, "SELECT version FROM toolhaft_format"), MIGRATIONS);
  }
  if (tables.length === 0 || shared) return MIGRATIONS;
  throw new SetupError(
    `${label} is another program's database, and was left as it is. ` +
      "Use another path or, to share this file, open it yourself and pass the database.",
  );
}

/** Waits out a lock without yielding, since a store is made synchronously. SQLite's own wait skips a change to WAL. */
export function whenUnlocked<T>(attempt: () => T, milliseconds: number): T {
  const waits = pauses(milliseconds);
  for (;;) {
    try {
      return attempt();
    } catch (error) {
      const pause = isBusy(error) ? waits.next().value : undefined;
      if (pause === undefined) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, pause);
    }
  }
}
