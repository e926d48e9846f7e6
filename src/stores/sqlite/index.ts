import type { Store, StoredRecord, StoreRecord } from "../../protocol/store.js";
import {
  findStatement,
  LABEL_COLUMNS,
  labelValues,
  type Parameter,
  relabel,
  RELABEL_BATCH,
  UNLABELLED,
} from "../sql/labels.js";
import { lifetime, readOptions, type Settings, type StoreOptions } from "../sql/options.js";
import { SWEEP_BATCH, Sweeper, SWEPT_STATES } from "../sql/sweeper.js";
import { inOneCommit, scalar, type SqliteDatabase, type SqliteStatement } from "./database.js";
import { type Connection, connectTo, refuseTransaction } from "./open.js";
import { setUp } from "./set-up.js";

export type { AuditQuery, AuditTrail } from "../sql/audit.js";
export { sqliteAudit } from "./audit.js";
export type { SqliteDatabase, StoreOptions };

/** A `Store` in a SQLite file. */
export interface SqliteStore extends Store {
  /** Closes the file if the store opened it. A process can exit without this: everything is already committed. */
  close(): void;
}

/**
 * A store in one SQLite file, which processes on one machine can share. Pass a path or, on Node 20, an open
 * better-sqlite3 database. Throws a `SetupError` that names the file if it cannot be used.
 */
export function sqliteStore(source: string | SqliteDatabase, options: StoreOptions = {}): SqliteStore {
  const settings = readOptions("sqliteStore", options);
  return connectTo(source, settings.retryFor, (connection) => {
    setUp(connection.target);
    return storeOn(connection, settings);
  });
}

type Row = StoreRecord & { deadline: number | bigint };

function storeOn({ target, attempt, close }: Connection, settings: Settings): SqliteStore {
  const { database } = target;
  // Each write is one statement, and so one commit.
  const columns = "key, revision, state, deadline, data";
  const select = `SELECT ${columns} FROM toolhaft_records`;
  const setLabels = LABEL_COLUMNS.map((column) => `${column} = ?`).join(", ");
  const current = "key = ? AND revision = ?";
  const get = database.prepare(`${select} WHERE key = ?`);
  const list = database.prepare(`${select} WHERE state = ?`);
  const log = database.prepare("SELECT entry FROM toolhaft_log WHERE key = ? ORDER BY position");
  const tail = database.prepare("SELECT entry FROM toolhaft_log WHERE key = ? ORDER BY position DESC LIMIT ?");
  const create = database.prepare(
    `INSERT INTO toolhaft_records (revision, state, deadline, data, ${LABEL_COLUMNS.join(", ")}, key)
     VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`,
  );
  const replace = database.prepare(
    `UPDATE toolhaft_records SET revision = ?, state = ?, deadline = ?, data = ?, ${setLabels} WHERE ${current}`,
  );
  const renew = database.prepare(`UPDATE toolhaft_records SET deadline = ? WHERE ${current} AND state = 'running'`);
  const remove = database.prepare(`DELETE FROM toolhaft_records WHERE ${current}`);
  const append = database.prepare(
    `INSERT INTO toolhaft_log (key, entry) SELECT key, ? FROM toolhaft_records WHERE ${current}`,
  );
  const clear = database.prepare(
    `DELETE FROM toolhaft_records WHERE rowid IN
       (SELECT rowid FROM toolhaft_records WHERE state IN ${SWEPT_STATES} AND deadline < ? LIMIT ${SWEEP_BATCH})`,
  );
  const unlabelled = database.prepare(`${select} WHERE ${UNLABELLED} LIMIT ${RELABEL_BATCH}`);
  const relabelRow = database.prepare(`UPDATE toolhaft_records SET ${setLabels} WHERE ${current}`);

  const sweeper = new Sweeper(settings.retention, () => {
    refuseTransaction(target);
    return Number(clear.run(Date.now()).changes);
  });
  const valuesOf = (record: StoreRecord): Parameter[] => {
    const { key, revision, state, data, labels } = record;
    return [revision, state, Date.now() + lifetime(record, settings), data, ...labelValues(revision, labels), key];
  };
  const changes = (statement: SqliteStatement, parameters: () => Parameter[]): Promise<boolean> =>
    attempt(() => statement.run(...parameters()).changes > 0);

  return {
    durable: scalar(database, "SELECT file FROM pragma_database_list WHERE name = 'main'") !== "",
    lease: settings.lease,
    get: (key) => attempt(() => (get.all(key) as Row[]).map(toRecord)[0]),
    list: (state) => attempt(() => (list.all(state) as Row[]).map(toRecord)),
    log: (key) => attempt(() => (log.all(key) as { entry: string }[]).map(({ entry }) => entry)),
    tail: (key, count) =>
      attempt(() => (tail.all(key, count) as { entry: string }[]).map(({ entry }) => entry).reverse()),
    async find(query) {
      await relabel(
        () => attempt(() => (unlabelled.all() as Row[]).map(toRecord)),
        (rows) =>
          attempt(() => inOneCommit(database, () => rows.forEach((row) => relabelRow.run(...row, row[0] as string)))),
      );
      const [sql, values] = findStatement(columns, query, () => "?");
      return attempt(() => (database.prepare(sql).all(...values) as Row[]).map(toRecord));
    },
    put(record, expected) {
      const values = (): Parameter[] => valuesOf(record);
      if (expected !== undefined) return changes(replace, () => [...values(), expected]);
      return sweeper.due ? sweeper.sweep().then(() => changes(create, values)) : changes(create, values);
    },
    erase: (record, expected) =>
      attempt(() =>
        inOneCommit(database, () => {
          const isReplaced = replace.run(...valuesOf(record), expected).changes > 0;
          if (isReplaced) database.prepare("DELETE FROM toolhaft_log WHERE key = ?").run(record.key);
          return isReplaced;
        }),
      ),
    renew: (key, revision) => changes(renew, () => [Date.now() + settings.lease, key, revision]),
    remove: (key, revision) => changes(remove, () => [key, revision]),
    append: (key, revision, entry) => changes(append, () => [entry, key, revision]),
    close,
  };
}

function toRecord({ key, revision, state, deadline, data }: Row): StoredRecord {
  return { key, revision, state, data, lapsed: state === "running" && deadline <= Date.now() };
}
