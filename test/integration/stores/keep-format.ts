// Writes a database of the present format for each store. Run it on Node 24 once a new format is final:
// node --import toolhaft/register test/integration/stores/keep-format.ts NUMBER
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import pg from "pg";
import type { Store } from "toolhaft";
import { postgresStore } from "toolhaft/postgres";
import { sqliteStore } from "toolhaft/sqlite";
import { startPostgres } from "../../support/postgres.js";
import { keptDesk } from "./kept-desk.js";
import { context, keptShop, WRITTEN_AT } from "./kept-shop.js";

async function fillDesk(store: Store): Promise<void> {
  const script = ["Hello.", { calls: [{ name: "credit", arguments: { amount: 70 } }] }, "A reviewer will decide."];
  const { box, call, chat } = keptDesk(store, script, () => {});

  await call("bob", "small", "credit", { amount: 5 });
  await call("bob", "edited", "credit", { amount: 90 });
  const [approval] = await box.pauses({ actor: "bob" });
  await box.decide(approval!.id, { approved: true, input: { amount: 60 }, by: "supervisor" });
  await call("bob", "parcel", "ship");
  const [question] = await box.pauses({ kind: "question" });
  await box.answer(question!.id, "tue");
  await call("bob", "where", "locate");
  for (const message of ["Hello?", "Credit me 70."]) await chat.send(message);
  await call("eve", "erased", "credit", { amount: 5 });
  await box.forget("eve");
}

async function fill(store: Store): Promise<void> {
  const lost = Promise.withResolvers<void>();
  const calls = [1, 80].map((amount) => ({ name: "refund", arguments: { order: `run ${amount}`, amount } }));
  const { box, refund, support } = keptShop(store, ["Hello.", { calls }], (order) => {
    if (order === "unknown" || order === "settled") throw new Error("The connection was reset.");
    return order === "lost" ? new Promise(() => lost.resolve()) : undefined;
  });

  await refund("settled", 5);
  const [settled] = await box.unknownOutcomes();
  await box.settle(settled!.id, { happened: true, value: "Found in the ledger.", by: "auditor" });
  for (const order of ["finished", "declined", "unknown"]) await refund(order, 5);
  for (const order of ["denied", "approved"]) {
    await refund(order, 80);
    const [approval] = await box.approvals();
    await box.decide(approval!.id, { approved: order === "approved", by: "supervisor", reason: "Policy 4." });
  }
  await refund("denied", 80);
  await refund("pending", 80);
  await box.execute({ id: "parent", name: "close_account", arguments: { order: "parent", amount: 80 } }, { context });
  await support.run("Hello?", { context, id: "done" });
  await support.run("Refund both.", { context, id: "paused", state: { ticket: 7 } });
  await fillDesk(store);
  void refund("lost", 5);
  await lost.promise;
}

const format = Number(process.argv[2]);
const [file, dump] = [`sqlite-${format}.db`, `postgres-${format}.sql`].map((name) =>
  join(import.meta.dirname, "formats", name),
);
if (!format || existsSync(file!)) throw new Error("Give the number of a format that has no kept database yet.");
Date.now = () => WRITTEN_AT;

const sqlite = sqliteStore(file!, { retention: Infinity });
await fill(sqlite);
sqlite.close();

const server = await startPostgres();
const pool = new pg.Pool({ connectionString: server.url });
await fill(postgresStore(pool, { retention: Infinity }));
await pool.query("UPDATE toolhaft_records SET deadline = $1 WHERE state = 'running'", [new Date(WRITTEN_AT)]);
// Without comments and psql's own commands, so that any client can load it.
writeFileSync(dump!, (await server.run("pg_dump", "--inserts", "--no-owner")).replace(/^(--.*|\\.*)?\n/gm, ""));
// The lost call would hold the process open.
process.exit();
