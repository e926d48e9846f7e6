import { SetupError } from "../../protocol/errors.js";
import { pendingMigrations } from "../sql-store/format.js";
import type { PostgresPool } from "./connection.js";

// A released migration is never edited: add another, and keep a database of the new format among the tests.
const MIGRATIONS = [
  `CREATE TABLE toolhaft_records (
     key text COLLATE "C" PRIMARY KEY,
     revision text NOT NULL,
     state text NOT NULL,
     deadline timestamptz NOT NULL,
     data text NOT NULL
   );
   CREATE INDEX toolhaft_records_by_state ON toolhaft_records (state, deadline);
   CREATE TABLE toolhaft_log (
     key text COLLATE "C" REFERENCES toolhaft_records ON DELETE CASCADE,
     id uuid,
     position bigint GENERATED ALWAYS AS IDENTITY,
     entry text NOT NULL,
     PRIMARY KEY (key, id)
   );
   INSERT INTO toolhaft_format VALUES (0);`,
];

// The letters of "toolhaft", as the number of an advisory lock.
const LOCK = "x'746f6f6c68616674'::bigint";

// One text is one transaction. Each step checks the version under the lock: another process may have been first.
const MIGRATE = `
  SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
  SELECT pg_advisory_xact_lock(${LOCK});
  CREATE TABLE IF NOT EXISTS toolhaft_format (version integer PRIMARY KEY);
  ${MIGRATIONS.map(
    (migration, version) => `DO $$ BEGIN
      IF (SELECT coalesce(max(version), 0) FROM toolhaft_format) = ${version} THEN
        ${migration}
        UPDATE toolhaft_format SET version = ${version + 1};
      END IF;
    END $$;`,
  ).join("\n")}`;

/** Brings the database to the present format. One that is already there needs no right to create tables. */
export async function setUp(pool: PostgresPool): Promise<void> {
  if (await isCurrent(pool)) return;
  await pool.query(MIGRATE);
  // The process that was first may have been a newer Toolhaft.
  await isCurrent(pool);
}

async function isCurrent(pool: PostgresPool): Promise<boolean> {
  const { rows } = await pool.query(
    `SELECT current_database()::text AS name, current_setting('server_encoding') AS encoding,
            to_regclass('toolhaft_format')::text AS format`,
  );
  const { name, encoding, format } = rows[0] as { name: string; encoding: string; format: string | null };
  const label = `The PostgreSQL store in database "${name}"`;
  if (encoding !== "UTF8" && encoding !== "SQL_ASCII") {
    throw new SetupError(`${label} could not record every result in ${encoding}. Use a database encoded in UTF8.`);
  }
  if (format === null) return false;
  const [row] = (await pool.query("SELECT version FROM toolhaft_format")).rows as { version: number }[];
  return pendingMigrations(label, row?.version, MIGRATIONS).length === 0;
}
