import type { Rule } from "../../protocol/check-options.js";
import { SetupError } from "../../protocol/errors.js";
import { pendingMigrations } from "../sql/format.js";
import { LABEL_INDEXES } from "../sql/labels.js";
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

const ADD_LABELS = `
  ALTER TABLE toolhaft_records ADD COLUMN IF NOT EXISTS labelled text, ADD COLUMN IF NOT EXISTS owner text COLLATE "C",
    ADD COLUMN IF NOT EXISTS list text COLLATE "C", ADD COLUMN IF NOT EXISTS position bigint, ADD COLUMN IF NOT EXISTS due_at bigint;
  CREATE INDEX IF NOT EXISTS toolhaft_log_in_order ON toolhaft_log (key, position);
  ${LABEL_INDEXES}`;

const NOT_ALLOWED = "42501";

// Nothing that would need escaping, in a name or in a string.
export const SCHEMA: Rule = [
  (value) => typeof value === "string" && /^[\w-]{1,63}$/.test(value),
  "up to 63 letters, digits, dashes or underscores",
];

/** Where the tables are. With no schema they are found, and made, by the connection's `search_path`. */
export class Tables {
  readonly #prefix: string;

  constructor(readonly schema: string | undefined) {
    this.#prefix = schema === undefined ? "" : `"${schema}".`;
  }

  /** The statement with each table's name in full. Index names, which take their table's schema, stay as they are. */
  in(sql: string): string {
    return sql.replaceAll(/\btoolhaft_(records|log|format|audit)\b/g, (table) => this.#prefix + table);
  }
}

/** The error of a feature that needs the label columns, where the role could not add them. */
export function missingLabels(tables: Tables): SetupError {
  return new SetupError(
    `This needs columns that the PostgreSQL role may not add. Run this as the tables' owner, then restart:${tables.in(ADD_LABELS)}`,
  );
}

/**
 * Brings the database to the present format, and gives whether it has the label columns. A role that may not change
 * tables goes without those, and all that worked before them still works.
 */
export async function setUp(pool: PostgresPool, tables: Tables): Promise<boolean> {
  let found = await inspect(pool, tables);
  if (!found.isCurrent) {
    await createSchema(pool, tables);
    await pool.query(tables.in(MIGRATE + ADD_LABELS));
    // The process that was first may have been a newer Toolhaft.
    found = await inspect(pool, tables);
  }
  if (found.hasLabels) return true;
  try {
    await pool.query(tables.in(`SELECT pg_advisory_xact_lock(${LOCK}); ${ADD_LABELS}`));
    return true;
  } catch (error) {
    if ((error as { code?: string }).code === NOT_ALLOWED) return false;
    throw error;
  }
}

/** Looks first, since a role that may not create a schema is refused even where it exists. */
async function createSchema(pool: PostgresPool, { schema }: Tables): Promise<void> {
  if (schema === undefined) return;
  const { rows } = await pool.query({ text: "SELECT 1 FROM pg_namespace WHERE nspname = $1", values: [schema] });
  if (rows.length === 0)
    await pool.query(`SELECT pg_advisory_xact_lock(${LOCK}); CREATE SCHEMA IF NOT EXISTS "${schema}"`);
}

/** Runs `create` unless the table is there. A role that finds it needs no right to create tables. */
export async function createOnce(pool: PostgresPool, tables: Tables, table: string, create: string): Promise<void> {
  const { rows } = await pool.query(tables.in(`SELECT 1 WHERE to_regclass('${table}') IS NOT NULL`));
  if (rows.length > 0) return;
  await createSchema(pool, tables);
  await pool.query(tables.in(`SELECT pg_advisory_xact_lock(${LOCK}); ${create}`));
}

type Found = { isCurrent: boolean; hasLabels: boolean };

async function inspect(pool: PostgresPool, tables: Tables): Promise<Found> {
  const { rows } = await pool.query({
    text: tables.in(`SELECT current_database()::text AS name, current_setting('server_encoding') AS encoding,
      to_regclass('toolhaft_format')::text AS format,
      EXISTS (SELECT FROM pg_attribute WHERE attrelid = to_regclass('toolhaft_records') AND attname = 'labelled')::text AS labels`),
    values: [],
  });
  const { name, encoding, format, labels } = rows[0] as Record<string, string | null>;
  const label = `The PostgreSQL store in database "${name}"`;
  if (encoding !== "UTF8" && encoding !== "SQL_ASCII") {
    throw new SetupError(`${label} could not record every result in ${encoding}. Use a database encoded in UTF8.`);
  }
  const found = { isCurrent: false, hasLabels: labels === "true" };
  if (format === null) return found;
  const [row] = (await pool.query(tables.in("SELECT version FROM toolhaft_format"))).rows as { version: number }[];
  return { ...found, isCurrent: pendingMigrations(label, row?.version, MIGRATIONS).length === 0 };
}
