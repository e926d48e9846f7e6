import { deriveKey } from "../../journal/keys.js";
import { SetupError } from "../../protocol/errors.js";

/** What the store uses of a `pg` pool. */
export interface PostgresPool {
  query(query: string | { text: string; values: unknown[]; name?: string }): Promise<{ rows: unknown[] }>;
  on(event: "error", listener: (error: Error) => void): unknown;
}

const watched = new WeakSet<PostgresPool>();

/** Checks the pool, and keeps the loss of an idle connection from ending the process: the pool just makes another. */
export function adopt(pool: PostgresPool): void {
  // A lone client never reconnects, and could be inside a transaction that later takes a claim back.
  if (typeof pool?.query !== "function" || typeof pool.on !== "function" || "escapeLiteral" in pool) {
    throw new SetupError("postgresStore needs a pool: postgresStore(new pg.Pool({ connectionString })).");
  }
  if (!watched.has(pool)) pool.on("error", () => {});
  watched.add(pool);
}

// Gives a row if the statement wrote one, and makes its commit wait for the disk even where the server's would not.
export const DURABLY = `RETURNING CASE current_setting('synchronous_commit')
  WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END`;

/** Does the work at the first call, and again at the next one if it failed. */
export function onceDone<T>(work: () => Promise<T>): () => Promise<T> {
  let done: Promise<T> | undefined;
  return () =>
    (done ??= work().catch((error: unknown) => {
      done = undefined;
      throw error;
    }));
}

/** Runs statements by name, so that each connection plans them once, unless a pooler in between loses the names. */
export function statementRunner(
  pool: PostgresPool,
  inFull: (sql: string) => string,
): (sql: string, values: unknown[]) => Promise<unknown[]> {
  const statements = new Map<string, { text: string; name: string }>();
  let usesNames = true;
  return async (sql, values) => {
    // Named after the text, since two schemas or two versions of Toolhaft may share a connection.
    const { text, name } = statements.get(sql) ?? { text: inFull(sql), name: `toolhaft_${deriveKey(inFull(sql))}` };
    statements.set(sql, { text, name });
    try {
      return (await pool.query({ text, values, name: usesNames ? name : undefined })).rows;
    } catch (error) {
      if (!LOST_NAME_CODES.includes((error as { code?: string }).code)) throw error;
      usesNames = false;
      return (await pool.query({ text, values })).rows;
    }
  };
}

// No such prepared statement, and one that exists already. Either comes before anything has run.
const LOST_NAME_CODES: unknown[] = ["26000", "42P05"];
// SQLSTATEs for a broken connection, a conflict between transactions, no free connection, and a server that is
// stopping, starting or not yet promoted; then the system's codes for a socket that failed or is not there.
const PASSING_CODES = /^(08|40001|40P01|53300|57P0[1235]|25006|ECONN|EPIPE|ETIMEDOUT|E\w+UNREACH|EAI_AGAIN|ENOENT)/;
const PASSING_MESSAGES = /^Connection terminated|connection error|timeout exceeded when trying to connect/;

export function mayPass(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  return "code" in error ? PASSING_CODES.test(String(error.code)) : PASSING_MESSAGES.test(error.message);
}

export function explain(cause: unknown): Error {
  if (cause instanceof SetupError) return cause;
  // A refused connection to a name with several addresses has a code and no message.
  const { message, code } = cause as { message?: string; code?: string };
  return new Error(`The PostgreSQL store failed: ${message || code}.`, { cause });
}
