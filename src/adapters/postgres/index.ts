import type { Store, StoredRecord } from "../../protocol/store.js";
import { lifetime, readOptions, type StoreOptions } from "../sql-store/options.js";
import { retrying } from "../sql-store/retry.js";
import { SWEEP_BATCH, Sweeper, SWEPT_STATES } from "../sql-store/sweeper.js";
import { adopt, explain, mayPass, type PostgresPool, statementRunner } from "./connection.js";
import { setUp } from "./set-up.js";

export type { PostgresPool, StoreOptions };

const SELECT = `SELECT key, revision, state, data, state = 'running' AND deadline <= clock_timestamp() AS lapsed
  FROM toolhaft_records`;
const DEADLINE = "clock_timestamp() + $3::interval";
// Gives a row if the statement wrote one, and makes its commit wait for the disk even where the server's would not.
const DURABLY = `RETURNING CASE current_setting('synchronous_commit')
  WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END`;

// Each is one round trip and one commit.
const SQL = {
  get: `${SELECT} WHERE key = $1`,
  list: `${SELECT} WHERE state = $1`,
  log: "SELECT entry FROM toolhaft_log WHERE key = $1 ORDER BY position",
  create: `INSERT INTO toolhaft_records (key, revision, deadline, state, data) VALUES ($1, $2, ${DEADLINE}, $4, $5)
    ON CONFLICT DO NOTHING ${DURABLY}`,
  replace: `UPDATE toolhaft_records SET revision = $2, deadline = ${DEADLINE}, state = $4, data = $5
    WHERE key = $1 AND revision = $6 ${DURABLY}`,
  renew: `UPDATE toolhaft_records SET deadline = ${DEADLINE}
    WHERE key = $1 AND revision = $2 AND state = 'running' ${DURABLY}`,
  remove: `DELETE FROM toolhaft_records WHERE key = $1 AND revision = $2 ${DURABLY}`,
  // The lock keeps an entry from landing after a takeover has read the log. The id keeps a retry from adding it twice.
  append: `INSERT INTO toolhaft_log (key, id, entry)
    SELECT key, $3, $4 FROM toolhaft_records WHERE key = $1 AND revision = $2 FOR SHARE
    ON CONFLICT (key, id) DO UPDATE SET id = excluded.id ${DURABLY}`,
  clear: `DELETE FROM toolhaft_records WHERE key = ANY (ARRAY(
    SELECT key FROM toolhaft_records WHERE state IN ${SWEPT_STATES} AND deadline < now()
    LIMIT ${SWEEP_BATCH} FOR UPDATE SKIP LOCKED)) RETURNING 1`,
};

/**
 * A store in PostgreSQL, for processes on many machines. It makes its tables at first use, tells time by the
 * database's clock and rides out a restart. The pool stays yours to end.
 */
export function postgresStore(pool: PostgresPool, options: StoreOptions = {}): Store {
  const settings = readOptions("postgresStore", options);
  adopt(pool);

  const run = statementRunner(pool);
  let ready: Promise<void> | undefined;
  const query = async <Row>(sql: string, values: unknown[]): Promise<Row[]> => {
    await (ready ??= setUp(pool).catch((error: unknown) => {
      ready = undefined;
      throw error;
    }));
    return (await run(sql, values)) as Row[];
  };
  const attempt = <T>(operation: () => Promise<T>): Promise<T> =>
    retrying(operation, mayPass, settings.retryFor).catch((error: unknown) => Promise.reject(explain(error)));
  const read = <Row>(sql: string, key: string): Promise<Row[]> => attempt(() => query<Row>(sql, [key]));
  const stored = async (key: string): Promise<StoredRecord | undefined> =>
    (await query<StoredRecord>(SQL.get, [key]))[0];

  /** A try whose reply was lost may have committed, which makes the next find nothing to do. `landed` looks. */
  const write = (sql: string, values: unknown[], landed?: () => Promise<boolean>): Promise<boolean> => {
    let tries = 0;
    return attempt(async () => {
      tries++;
      return (await query(sql, values)).length > 0 || (tries > 1 && landed !== undefined && landed());
    });
  };
  const sweeper = new Sweeper(settings.retention, async () => (await query(SQL.clear, [])).length);

  return {
    durable: true,
    lease: settings.lease,
    get: (key) => attempt(() => stored(key)),
    list: (state) => read<StoredRecord>(SQL.list, state),
    log: async (key) => (await read<{ entry: string }>(SQL.log, key)).map(({ entry }) => entry),
    async put({ key, revision, state, data }, expected) {
      const values = [key, revision, interval(lifetime(state, settings)), state, data];
      const landed = async (): Promise<boolean> => (await stored(key))?.revision === revision;
      if (expected !== undefined) return write(SQL.replace, [...values, expected], landed);
      if (sweeper.due) await sweeper.sweep();
      return write(SQL.create, values, landed);
    },
    renew: (key, revision) => write(SQL.renew, [key, revision, interval(settings.lease)]),
    remove: (key, revision) => write(SQL.remove, [key, revision], async () => (await stored(key)) === undefined),
    append: (key, revision, entry) => write(SQL.append, [key, revision, crypto.randomUUID(), entry]),
  };
}

// In hours, because versions before 15 read each field of an interval as a 32-bit number.
function interval(milliseconds: number): string {
  return `${Math.floor(milliseconds / 3_600_000)} hours ${milliseconds % 3_600_000} milliseconds`;
}
