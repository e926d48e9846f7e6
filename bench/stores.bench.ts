import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pg from "pg";
import { memoryStore, type Store, tool, toolbox } from "toolhaft";
import { postgresStore } from "toolhaft/postgres";
import { type SqliteDatabase, sqliteStore } from "toolhaft/sqlite";
import { z } from "zod";
import { startPostgres } from "../test/support/postgres.js";
import { requireProgram } from "../test/support/programs.js";
import { type Contender, measure, report } from "./measure.js";

const refund = tool({
  name: "refund",
  description: "Refunds an order.",
  input: z.object({ orderId: z.string(), amount: z.number() }),
  execute: ({ amount }) => ({ refunded: amount }),
});
const call = { id: "call", name: "refund", arguments: '{"orderId":"17","amount":20}' };
let keys = 0;

function keyedWrite(store: Store): () => Promise<void> {
  const box = toolbox([refund], { store });
  return async () => {
    const result = await box.execute(call, { key: `key ${keys++}` });
    if (result.status !== "ok" || result.replayed) throw new Error(`The write gave ${JSON.stringify(result)}.`);
  };
}

type Commit = (values: string[]) => number | Promise<number>;

/** A claim and a record and nothing else: the same table, prepared statements, rows of about the same size. */
function bareCommits(claim: Commit, record: Commit): () => Promise<void> {
  const [claimed, recorded] = ["x".repeat(150), "x".repeat(280)];
  return async () => {
    const key = crypto.randomUUID();
    if ((await claim([claimed, key])) + (await record([recorded, key])) !== 2)
      throw new Error("A commit wrote nothing.");
  };
}

function callers(width: number, operation: () => Promise<void>): Contender {
  return (count) => {
    let left = count;
    const caller = async (): Promise<void> => {
      while (left-- > 0) await operation();
    };
    return Promise.all(Array.from({ length: width }, caller));
  };
}

async function compare(name: string, width: number, store: Store, bare: () => Promise<void>) {
  const contenders = { keyed: callers(width, keyedWrite(store)), bare: callers(width, bare) };
  const times = await measure(contenders, { clock: "wall", rounds: 41, roundMilliseconds: 40 });
  return {
    Store: name,
    Callers: width,
    "Keyed writes a second": 1e6 / times.keyed,
    "Two bare commits a second": 1e6 / times.bare,
    Share: `${Math.round((100 * times.bare) / times.keyed)}%`,
  };
}

const CLAIM = "INSERT INTO toolhaft_records (revision, state, deadline, data, key) VALUES ('claimed', 'running',";
const RECORD = "UPDATE toolhaft_records SET revision = 'recorded', state = 'finished', deadline =";

const folder = mkdtempSync(join(tmpdir(), "toolhaft-bench-"));
process.on("exit", () => rmSync(folder, { recursive: true }));
const Database = (process.getBuiltinModule("node:sqlite")?.DatabaseSync ?? requireProgram("better-sqlite3")) as new (
  path: string,
) => SqliteDatabase;
const database = new Database(join(folder, "store.db"));
const onSqlite = sqliteStore(database);
const sqliteCommit = (sql: string, lifetime: number): Commit => {
  const statement = database.prepare(sql);
  return (values) => Number(statement.run(Date.now() + lifetime, ...values).changes);
};
const bareSqlite = bareCommits(
  sqliteCommit(`${CLAIM} ?, ?, ?)`, 30_000),
  sqliteCommit(`${RECORD} ?, data = ? WHERE key = ?`, 604_800_000),
);

const server = await startPostgres();
const pool = new pg.Pool({ connectionString: server.url });
const postgresCommit =
  (name: string, text: string): Commit =>
  async (values) =>
    (await pool.query({ name, text, values })).rowCount ?? 0;
const barePostgres = bareCommits(
  postgresCommit("claim", `${CLAIM} now() + '30 seconds', $1, $2)`),
  postgresCommit("record", `${RECORD} now() + '7 days', data = $1 WHERE key = $2`),
);

report("Keyed writes on a durable store", [
  await compare("SQLite", 1, onSqlite, bareSqlite),
  await compare("PostgreSQL", 1, postgresStore(pool), barePostgres),
  await compare("PostgreSQL", 10, postgresStore(pool), barePostgres),
]);
await pool.end();
await server.stop();

async function heapOver(name: string, calls: number, store: Store): Promise<Record<string, string | number>> {
  const write = callers(1, keyedWrite(store));
  const heaps: number[] = [];
  for (let tenth = 0; tenth < 10; tenth++) {
    await write(calls / 10);
    globalThis.gc!();
    heaps.push(process.memoryUsage().heapUsed / 1e6);
  }
  return {
    Store: name,
    Calls: calls,
    "Heap after a tenth, MB": heaps[0]!,
    "After half": heaps[4]!,
    "After all": heaps[9]!,
  };
}

// What is held in memory does not depend on waiting for the disk, and that would take minutes.
database.exec("PRAGMA synchronous = OFF");
report("Memory over many keyed calls", [
  await heapOver("Memory", 1_000_000, memoryStore()),
  await heapOver("SQLite", 100_000, onSqlite),
]);
