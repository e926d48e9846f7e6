import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import pg from "pg";
import { fromContext, memoryStore, steps, type Store, tool, toolbox } from "toolhaft";
import { postgresStore } from "toolhaft/postgres";
import { sqliteStore } from "toolhaft/sqlite";
import { z } from "zod";
import { startPostgres } from "../test/support/postgres.js";
import { type Contender, measure, report } from "./measure.js";

const PAGE = 100;

const work = tool({
  name: "work",
  description: "Takes some steps, then asks a question.",
  input: z.object({ count: z.number() }),
  inject: { steps, user: fromContext<string>() },
  async execute({ count }, { steps }) {
    for (let step = 0; step < count; step++) await steps.run(`step ${step}`, () => step);
    return steps.ask("sure", { message: "Sure?" });
  },
});

function deskOn(store: Store) {
  const box = toolbox([work], { store, actor: ({ user }) => user });
  async function pause(user: string, count = 0): Promise<string> {
    const result = await box.execute({ id: "1", name: "work", arguments: { count } }, { context: { user } });
    if (result.status !== "pending") throw new Error(`The call gave ${JSON.stringify(result)}.`);
    return result.approval.id;
  }
  return { box, pause };
}

function repeated(operation: () => Promise<boolean>): Contender {
  return async (count) => {
    while (count-- > 0) if (!(await operation())) throw new Error("An operation gave the wrong answer.");
  };
}

type Database = { store: Store; execute: (sql: string) => unknown };

/** One actor's page of real pauses, and among them copies of another call's rows, spread over 1,000 actors. */
async function crowded({ store, execute }: Database, waiting: number) {
  const { box, pause } = deskOn(store);
  for (let made = 0; made < PAGE; made++) await pause("ann");
  await pause("other");
  await execute(`
    WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ${waiting - PAGE - 1}),
      span AS (SELECT min(position) AS low, max(position) AS high FROM toolhaft_records WHERE list IS NOT NULL)
    INSERT INTO toolhaft_records (key, revision, state, deadline, data, labelled, owner, list, position, due_at)
    SELECT n || key, revision, state, deadline, data, labelled, '"' || (n % 1000) || '"', list,
      low + (high - low) * n / ${waiting}, due_at
    FROM toolhaft_records, numbers, span WHERE owner = '"other"'`);
  const after = (await box.pauses({ actor: "ann" }))[PAGE / 2 - 1]?.id;
  return {
    "A page of one actor's pauses": repeated(async () => (await box.pauses({ actor: "ann" })).length === PAGE),
    "The rest after one of them": repeated(async () => (await box.pauses({ actor: "ann", after })).length === PAGE / 2),
    "A page of everyone's": repeated(async () => (await box.pauses()).length === PAGE),
    "`resumeReady`, with nothing ready": repeated(
      async () => (await box.resumeReady({ context: (user) => ({ user }) })).length === 0,
    ),
  };
}

/** A call's steps, its pause, and the resume that replays them all. */
function stepping(store: Store, count: number): Contender {
  const { box, pause } = deskOn(store);
  return repeated(async () => {
    const id = await pause("ann", count);
    await box.answer(id, "yes");
    return (await box.resume(id, { context: { user: "ann" } })).status === "ok";
  });
}

const folder = mkdtempSync(join(tmpdir(), "toolhaft-bench-"));
process.on("exit", () => rmSync(folder, { recursive: true }));
const server = await startPostgres();
const pools: pg.Pool[] = [];
let files = 0;

const OPENERS = {
  async SQLite(): Promise<Database> {
    const database = new DatabaseSync(join(folder, `${files++}.db`));
    return { store: sqliteStore(database), execute: (sql) => database.exec(sql) };
  },
  async PostgreSQL(): Promise<Database> {
    const pool = new pg.Pool({ connectionString: await server.createDatabase() });
    pools.push(pool);
    // The server would gather these statistics by itself within a minute.
    return { store: postgresStore(pool), execute: (sql) => pool.query(`${sql}; ANALYZE`) };
  },
};

const clockOf = (name: string): "wall" | "cpu" => (name === "PostgreSQL" ? "wall" : "cpu");

const listings = [];
for (const [name, open] of Object.entries(OPENERS)) {
  const [small, large] = [await crowded(await open(), 1000), await crowded(await open(), 100_000)];
  for (const operation of Object.keys(small) as (keyof typeof small)[]) {
    const contenders = { few: small[operation], many: large[operation] };
    const { few, many } = await measure(contenders, { clock: clockOf(name), rounds: 21, roundMilliseconds: 20 });
    listings.push({
      Store: name,
      Operation: operation,
      "Among 1,000, µs": few,
      "Among 100,000, µs": many,
      Ratio: many / few,
    });
  }
}
report("Finding pauses among all that wait", listings);

const calls = [];
for (const [name, open] of Object.entries({ Memory: async () => ({ store: memoryStore() }), ...OPENERS })) {
  const { store } = await open();
  const contenders = { few: stepping(store, 100), many: stepping(store, 1000) };
  const { few, many } = await measure(contenders, { rounds: 5, roundMilliseconds: 20 });
  calls.push({ Store: name, "100 steps, ms": few / 1000, "1,000 steps, ms": many / 1000, Ratio: many / few });
}
report("A call that takes steps, pauses and is resumed, in CPU time", calls);

await Promise.all(pools.map((pool) => pool.end()));
await server.stop();
