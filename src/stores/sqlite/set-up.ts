import { SetupError } from "../../protocol/errors.js";
import { pendingMigrations } from "../sql/format.js";
import { LABEL_INDEXES } from "../sql/labels.js";
import { pauses } from "../sql/retry.js";
import { inOneCommit, isBusy, scalar, type SqliteDatabase } from "./database.js";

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

const ADD_LABELS = `
  ALTER TABLE toolhaft_records ADD COLUMN labelled TEXT;
  ALTER TABLE toolhaft_records ADD COLUMN owner TEXT;
  ALTER TABLE toolhaft_records ADD COLUMN list TEXT;
  ALTER TABLE toolhaft_records ADD COLUMN position INTEGER;
  ALTER TABLE toolhaft_records ADD COLUMN due_at INTEGER;
  ${LABEL_INDEXES}`;

/** `shared` says that the host opened the database itself, and so may keep tables of its own there. */
export type Target = { database: SqliteDatabase; label: string; shared: boolean };

/** Brings the database to the present format. Nothing is written to one that is refused. */
export function setUp(target: Target): void {
  const { database } = target;
  const outdated = migrationsFor(target).length > 0 || !hasLabels(database);
  makeDurable(database);
  if (!outdated) return;
  inOneCommit(database, () => {
    // Asked again under the lock, since another process may have got here first.
    for (const migration of migrationsFor(target)) database.exec(migration);
    if (!hasLabels(database)) database.exec(ADD_LABELS);
    database.exec(`UPDATE toolhaft_format SET version = ${MIGRATIONS.length}`);
  });
}

function hasLabels(database: SqliteDatabase): boolean {
  return scalar(database, "SELECT count(*) FROM pragma_table_info('toolhaft_records') WHERE name = 'labelled'") === 1;
}

/** With less than FULL, a power cut could undo a claim whose write had already happened. */
export function makeDurable(database: SqliteDatabase): void {
  database.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL");
}

function migrationsFor(target: Target): string[] {
  const { database, label } = target;
  refuseForeign(target);
  if (scalar(database, "SELECT count(*) FROM sqlite_master WHERE name = 'toolhaft_format'") === 0) return MIGRATIONS;
  return pendingMigrations(label, scalar(database, "SELECT version FROM toolhaft_format"), MIGRATIONS);
}

export function refuseForeign({ database, label, shared }: Target): void {
  const tables = database.prepare("SELECT name FROM sqlite_master").all() as { name: string }[];
  if (shared || tables.length === 0 || tables.some(({ name }) => name.startsWith("toolhaft_"))) return;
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
