// Whether a thread's stored bytes are linear in its turns, and a turn's cost flat, as a fresh process sees the store.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pg from "pg";
import { agent, type AgentOptions, type Model, type Store, type Thread, tool, toolbox } from "toolhaft";
import { postgresStore } from "toolhaft/postgres";
import { type SqliteDatabase, sqliteStore } from "toolhaft/sqlite";
import { z } from "zod";
import { startPostgres } from "../test/support/postgres.js";
import { requireProgram } from "../test/support/programs.js";
import { median, report } from "./measure.js";

const WORDS = "The parcel left our depot this morning and should be with you in two days. ".repeat(3);
const SAMPLES = 41;

const lookUp = tool({
  name: "look_up",
  description: "Look up an order.",
  effect: "read",
  input: z.object({ orderId: z.string() }),
  execute: ({ orderId }) => ({ orderId, status: WORDS }),
});
const model: Model = {
  generate: async ({ messages }) =>
    messages.at(-1)?.role === "user"
      ? { text: "", finish: "stop", calls: [{ id: "call", name: "look_up", arguments: '{"orderId":"17"}' }] }
      : { text: WORDS, finish: "stop", calls: [] },
};
const summarize: Model = { generate: async () => ({ text: WORDS, finish: "stop", calls: [] }) };
const WINDOWS: Record<string, AgentOptions["window"]> = {
  "40 messages": 40,
  "3,000 tokens, summarised": { tokens: 3000, summarize },
};

/** A new toolbox and agent for every turn, so that a turn has nothing but the store to go by. */
function open(store: Store, window: AgentOptions["window"], id: string): Thread {
  return agent({ name: "support", model, tools: toolbox([lookUp], { store }), window }).thread(id);
}

let sends = 0;

async function takeTurns(count: number, thread: () => Thread): Promise<void> {
  for (let turn = 0; turn < count; turn++) {
    const { status, error } = await thread().send(`Where is my order? ${WORDS}`, { key: `message ${sends++}` });
    if (status !== "done") throw new Error(`A turn ended as ${status}.`, { cause: error });
  }
}

const STORED = `SELECT (SELECT coalesce(sum(length(data)), 0) FROM toolhaft_records)
  + (SELECT coalesce(sum(length(entry)), 0) FROM toolhaft_log) AS bytes`;

async function study(name: string, store: Store, storedBytes: () => Promise<number>, label: string) {
  const window = WINDOWS[label];
  const long = (): Thread => open(store, window, label);
  const empty = await storedBytes();
  await takeTurns(200, long);
  const after200 = (await storedBytes()) - empty;
  await takeTurns(1800, long);
  const after2000 = (await storedBytes()) - empty;

  // Each sample of turn 20 needs a thread of its own. The two kinds alternate, so that noise falls on both alike.
  const timed = async (thread: () => Thread): Promise<number> => {
    const start = performance.now();
    await takeTurns(1, thread);
    return performance.now() - start;
  };
  const early: number[] = [];
  const late: number[] = [];
  for (let sample = 0; sample < SAMPLES; sample++) {
    const short = (): Thread => open(store, window, `${label} ${sample}`);
    await takeTurns(19, short);
    early.push(await timed(short));
    late.push(await timed(long));
  }
  return {
    Store: name,
    Window: label,
    "kB, 200 turns": after200 / 1000,
    "kB, 2,000 turns": after2000 / 1000,
    "Ratio of bytes": after2000 / after200,
    "ms, turn 20": median(early),
    "ms, turn 2,000": median(late),
    "Ratio of time": median(late) / median(early),
  };
}

const folder = mkdtempSync(join(tmpdir(), "toolhaft-bench-"));
process.on("exit", () => rmSync(folder, { recursive: true }));
const Database = (process.getBuiltinModule("node:sqlite")?.DatabaseSync ?? requireProgram("better-sqlite3")) as new (
  path: string,
) => SqliteDatabase;
const database = new Database(join(folder, "store.db"));
const onSqlite = sqliteStore(database);
const inSqlite = async (): Promise<number> => (database.prepare(STORED).all()[0] as { bytes: number }).bytes;

const server = await startPostgres();
const pool = new pg.Pool({ connectionString: server.url });
try {
  const onPostgres = postgresStore(pool);
  await onPostgres.get("makes the tables");
  const inPostgres = async (): Promise<number> => Number((await pool.query<{ bytes: string }>(STORED)).rows[0]?.bytes);
  const rows = [];
  for (const label of Object.keys(WINDOWS)) {
    rows.push(
      await study("SQLite", onSqlite, inSqlite, label),
      await study("PostgreSQL", onPostgres, inPostgres, label),
    );
  }
  report("A long thread", rows);
} finally {
  await pool.end();
  await server.stop();
}
