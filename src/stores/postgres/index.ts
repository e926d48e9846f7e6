import type { Store, StoredRecord, StoreRecord } from "../../protocol/store.js";
import { findStatement, LABEL_COLUMNS, labelValues, relabel, RELABEL_BATCH, UNLABELLED } from "../sql/labels.js";
import { lifetime, readOptions, type StoreOptions } from "../sql/options.js";
import { retrying } from "../sql/retry.js";
import { SWEEP_BATCH, Sweeper, SWEPT_STATES } from "../sql/sweeper.js";
import { adopt, DURABLY, explain, mayPass, onceDone, type PostgresPool, statementRunner } from "./connection.js";
import { missingLabels, SCHEMA, setUp, Tables } from "./set-up.js";

export type { AuditQuery, AuditTrail } from "../sql/audit.js";
export { postgresAudit } from "./audit.js";
export type { PostgresPool, StoreOptions };

export type PostgresStoreOptions = StoreOptions & {
  /** The schema that holds the tables, which is made if it is missing. Stores in different schemas share nothing. */
  schema?: string;
};

const COLUMNS = "key, revision, state, data, state = 'running' AND deadline <= clock_timestamp() AS lapsed";
const SELECT = `SELECT ${COLUMNS} FROM toolhaft_records`;
const LABELS = LABEL_COLUMNS.join(", ");
const DEADLINE = "clock_timestamp() + $3::interval";

// Each is one round trip and one commit.
const SQL = {
  get: `${SELECT} WHERE key = $1`,
  list: `${SELECT} WHERE state = $1`,
  log: "SELECT entry FROM toolhaft_log WHERE key = $1 ORDER BY position",
  tail: "SELECT entry FROM toolhaft_log WHERE key = $1 ORDER BY position DESC LIMIT $2",
  create: `INSERT INTO toolhaft_records (key, revision, deadline, state, data) VALUES ($1, $2, ${DEADLINE}, $4, $5)
    ON CONFLICT DO NOTHING ${DURABLY}`,
  replace: `UPDATE toolhaft_records SET revision = $2, deadline = ${DEADLINE}, state = $4, data = $5
    WHERE key = $1 AND revision = $6 ${DURABLY}`,
  createLabelled: `INSERT INTO toolhaft_records (key, revision, deadline, state, data, ${LABELS})
    VALUES ($1, $2, ${DEADLINE}, $4, $5, $6, $7, $8, $9, $10) ON CONFLICT DO NOTHING ${DURABLY}`,
  replaceLabelled: `UPDATE toolhaft_records SET revision = $2, deadline = ${DEADLINE}, state = $4, data = $5,
    (${LABELS}) = ($6, $7, $8, $9, $10) WHERE key = $1 AND revision = $11 ${DURABLY}`,
  unlabelled: `${SELECT} WHERE ${UNLABELLED} ORDER BY key LIMIT ${RELABEL_BATCH}`,
  relabel: `UPDATE toolhaft_records SET (${LABELS}) = (given->>0, given->>1, given->>2, (given->>3)::bigint, (given->>4)::bigint)
    FROM json_array_elements($1) AS given WHERE key = given->>5 AND revision = given->>0`,
  erase: `WITH replaced AS (
      UPDATE toolhaft_records SET revision = $2, deadline = ${DEADLINE}, state = $4, data = $5,
        (${LABELS}) = ($6, $7, $8, $9, $10) WHERE key = $1 AND revision = $11 ${DURABLY}, key
    ), emptied AS (DELETE FROM toolhaft_log WHERE key IN (SELECT key FROM replaced))
    SELECT key FROM replaced`,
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
export function postgresStore(pool: PostgresPool, options: PostgresStoreOptions = {}): Store {
  const settings = readOptions("postgresStore", options, { schema: SCHEMA });
  const tables = new Tables(options.schema);
  adopt(pool);

  const run = statementRunner(pool, (sql) => tables.in(sql));
  const hasLabels = onceDone(() => setUp(pool, tables));
  const query = async <Row>(sql: string, values: unknown[]): Promise<Row[]> => {
    await hasLabels();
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
  const writeRecord = (
    sql: string,
    record: StoreRecord,
    isLabelled: boolean,
    ...expected: string[]
  ): Promise<boolean> => {
    const { key, revision, state, data, labels } = record;
    const columns = [key, revision, interval(lifetime(record, settings)), state, data];
    const values = [...columns, ...(isLabelled ? labelValues(revision, labels) : []), ...expected];
    return write(sql, values, async () => (await stored(key))?.revision === revision);
  };
  const sweeper = new Sweeper(settings.retention, async () => (await query(SQL.clear, [])).length);

  return {
    durable: true,
    lease: settings.lease,
    get: (key) => attempt(() => stored(key)),
    list: (state) => read<StoredRecord>(SQL.list, state),
    log: async (key) => (await read<{ entry: string }>(SQL.log, key)).map(({ entry }) => entry),
    tail: async (key, count) =>
      (await attempt(() => query<{ entry: string }>(SQL.tail, [key, count]))).map(({ entry }) => entry).reverse(),
    async find(wanted) {
      if (!(await attempt(hasLabels))) throw missingLabels(tables);
      await relabel(
        () => attempt(() => query<StoredRecord>(SQL.unlabelled, [])),
        (rows) => attempt(() => query(SQL.relabel, [JSON.stringify(rows)])),
      );
      return attempt(() => query<StoredRecord>(...findStatement(COLUMNS, wanted, (n) => `$${n}`)));
    },
    async put(record, expected) {
      const isLabelled = await attempt(hasLabels);
      if (expected !== undefined)
        return writeRecord(isLabelled ? SQL.replaceLabelled : SQL.replace, record, isLabelled, expected);
      if (sweeper.due) await sweeper.sweep();
      return writeRecord(isLabelled ? SQL.createLabelled : SQL.create, record, isLabelled);
    },
    erase: (record, expected) => writeRecord(SQL.erase, record, true, expected),
    renew: (key, revision) => write(SQL.renew, [key, revision, interval(settings.lease)]),
    remove: (key, revision) => write(SQL.remove, [key, revision], async () => (await stored(key)) === undefined),
    append: (key, revision, entry) => write(SQL.append, [key, revision, crypto.randomUUID(), entry]),
  };
}

// In hours, because versions before 15 read each field of an interval as a 32-bit number.
function interval(milliseconds: number): string {
  return `${Math.floor(milliseconds / 3_600_000)} hours ${milliseconds % 3_600_000} milliseconds`;
}
