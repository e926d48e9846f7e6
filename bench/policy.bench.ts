// What rules, quotas and the audit trail cost, and that `forget` costs what one actor stored.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import pg from "pg";
import { fromContext, memoryStore, type Store, tool, toolbox, type ToolboxOptions } from "toolhaft";
import { postgresStore } from "toolhaft/postgres";
import { sqliteStore } from "toolhaft/sqlite";
import { z } from "zod";
import { startPostgres } from "../test/support/postgres.js";
import { type Contender, measure, median, report } from "./measure.js";

const refund = tool({
  name: "refund",
  description: "Refunds an order.",
  input: z.object({ orderId: z.string(), amount: z.number() }),
  inject: { user: fromContext<string>() },
  execute: async ({ amount }) => ({ refunded: amount }),
});
const call = { id: "call", name: "refund", arguments: '{"orderId":"17","amount":20}' };
let keys = 0;

function shop(options: ToolboxOptions<{ user: string }>, { keyed = true } = {}) {
  const box = toolbox([refund], { ...options, actor: ({ user }) => user });
  async function write(count: number, user = "ann"): Promise<void> {
    while (count-- > 0) {
      const result = await box.execute(call, { context: { user }, key: keyed ? `key ${keys++}` : undefined });
      if (result.status !== "ok") throw new Error(`The write gave ${JSON.stringify(result)}.`);
    }
  }
  return { box, write };
}

/** How many changes one keyed write makes to its store. Each is one commit. */
async function commitsWith(options: ToolboxOptions<{ user: string }>): Promise<number> {
  const store = memoryStore();
  let commits = 0;
  const counted: Store = {
    ...store,
    put: (...given) => (commits++, store.put(...given)),
    append: (...given) => (commits++, store.append(...given)),
    remove: (...given) => (commits++, store.remove(...given)),
  };
  await shop({ ...options, store: counted }).write(1);
  return commits;
}

const SETUPS: Record<string, ToolboxOptions<{ user: string }>> = {
  Nothing: {},
  "A rule": { policy: [() => undefined] },
  "A quota": { quotas: [{ name: "refunds", limit: Number.MAX_SAFE_INTEGER, every: 86_400_000 }] },
  "An audit sink that does nothing": { audit: () => {} },
};
const contenders = Object.entries(SETUPS).map(([name, options]): [string, Contender] => [
  name,
  shop(options, { keyed: false }).write,
]);
const times = await measure(Object.fromEntries(contenders));
const costs = [];
for (const [name, options] of Object.entries(SETUPS))
  costs.push({
    "The toolbox has": name,
    "µs a call": times[name]!,
    "Commits of a keyed write": await commitsWith(options),
  });
report("Rules, quotas and audit", costs);

const OWN_RECORDS = 100;

type Database = { store: Store; execute: (sql: string) => unknown };

/** Fills the store with copies of another actor's row. Gives a function that times the forgetting of a new actor. */
async function crowded({ store, execute }: Database, records: number): Promise<() => Promise<number>> {
  const { box, write } = shop({ store });
  await write(1, "other");
  await execute(`
    WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ${records})
    INSERT INTO toolhaft_records (key, revision, state, deadline, data, labelled, owner, position)
    SELECT n || key, revision, state, deadline, data, labelled, '"' || (n % 1000) || '"', position
    FROM toolhaft_records, numbers`);
  await execute("ANALYZE");
  return async () => {
    const [user, key] = [`user ${keys}`, `key ${keys}`];
    await write(OWN_RECORDS, user);
    const start = performance.now();
    await box.forget(user);
    const time = performance.now() - start;
    if ((await box.execute(call, { context: { user }, key })).status === "ok")
      throw new Error("A result was not erased.");
    return time;
  };
}

async function forgetting(name: string, open: (name: string) => Database) {
  const [small, large] = [await crowded(open("small"), 1000), await crowded(open("large"), 100_000)];
  const rounds: [number, number][] = [];
  for (let round = 0; round < 11; round++) rounds.push([await small(), await large()]);
  const [few, many] = [median(rounds.map(([time]) => time)), median(rounds.map(([, time]) => time))];
  return { Store: name, "ms among 1,000": few, "ms among 100,000": many, Ratio: many / few };
}

const folder = mkdtempSync(join(tmpdir(), "toolhaft-bench-"));
process.on("exit", () => rmSync(folder, { recursive: true }));
const server = await startPostgres();
const pool = new pg.Pool({ connectionString: server.url });

report(`Forgetting an actor's ${OWN_RECORDS} records`, [
  await forgetting("SQLite", (name) => {
    const database = new DatabaseSync(join(folder, name));
    return { store: sqliteStore(database), execute: (sql) => database.exec(sql) };
  }),
  await forgetting("PostgreSQL", (schema) => ({
    store: postgresStore(pool, { schema }),
    execute: (sql) => pool.query(sql.replaceAll("toolhaft_records", `${schema}.toolhaft_records`)),
  })),
]);
await pool.end();
await server.stop();
