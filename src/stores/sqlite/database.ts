import { SetupError } from "../../protocol/errors.js";

/** What the store uses of an open database. Those of `node:sqlite` and better-sqlite3 both fit. */
export interface SqliteDatabase {
  exec(sql: string): unknown;
  prepare(sql: string): SqliteStatement;
  close(): unknown;
  readonly isTransaction?: boolean;
  readonly inTransaction?: boolean;
}

export interface SqliteStatement {
  run(...parameters: (string | number | null)[]): { changes: number | bigint };
  all(...parameters: (string | number | null)[]): unknown[];
}

export function inTransaction(database: SqliteDatabase): boolean {
  return database.isTransaction ?? database.inTransaction ?? false;
}

export function inOneCommit<T>(database: SqliteDatabase, work: () => T): T {
  database.exec("BEGIN IMMEDIATE");
  try {
    const value = work();
    database.exec("COMMIT");
    return value;
  } finally {
    if (inTransaction(database)) database.exec("ROLLBACK");
  }
}

/** The first column of a query's first row. */
export function scalar(database: SqliteDatabase, sql: string): unknown {
  const [value] = Object.values(database.prepare(sql).all()[0] ?? {});
  return typeof value === "bigint" ? Number(value) : value;
}

// The drivers spell error codes differently, but both pass SQLite's own message on.
const BUSY = /is locked|locking protocol/;
const CORRUPT = /not a database|malformed|unsupported file format/;

export function isBusy(error: unknown): boolean {
  return error instanceof Error && BUSY.test(error.message);
}

/** The driver's error, with the file's name and what to do. */
export function explain(label: string, cause: unknown, Failure: typeof SetupError = Error): Error {
  if (cause instanceof SetupError) return cause;
  const reason = cause instanceof Error ? cause.message : String(cause);
  const advice = BUSY.test(reason)
    ? `is locked by another connection. End that one's transaction, or raise "retryFor"`
    : CORRUPT.test(reason)
      ? `is corrupt or not a database (${reason}). It was left as it is: restore it from a backup, or use another path`
      : reason.includes("unable to open")
        ? "cannot be opened. Check that it is a file, and that its folder exists and can be written to"
        : `failed: ${reason}`;
  return new Failure(`${label} ${advice}.`, { cause });
}
