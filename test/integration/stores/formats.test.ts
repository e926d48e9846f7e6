import { copyFileSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { memoryStore, type Store, textOf } from "toolhaft";
import { expect, onTestFinished, test, vi } from "vitest";
import { outcomeOf } from "../../stores/till.js";
import { poolAt, storeAt, emptyPlace } from "./backends.js";
import { keptDesk } from "./kept-desk.js";
import { context, keptShop, WRITTEN_AT } from "./kept-shop.js";

const FOLDER = join(import.meta.dirname, "formats");
const KEPT = readdirSync(FOLDER);

async function restore(name: string): Promise<string> {
  const place = await emptyPlace(name.startsWith("sqlite") ? "SQLite" : "PostgreSQL");
  if (name.startsWith("sqlite")) copyFileSync(join(FOLDER, name), place);
  else await poolAt(place).query(readFileSync(join(FOLDER, name), "utf8"));
  return place;
}

const formatOf = (name: string): number => Number(/\d+/.exec(name)?.[0]);

async function openKept(name: string): Promise<Store> {
  const store = storeAt(await restore(name));
  vi.setSystemTime(WRITTEN_AT + 3_600_000);
  onTestFinished(() => void vi.useRealTimers());
  return store;
}

test("a database of the newest format that is written is kept for each store", async () => {
  const store = memoryStore();
  await keptDesk(store, [], () => {}).call("bob", "parcel", "ship");
  const formats = (await store.list("waiting")).map(({ data }) => (JSON.parse(data) as { format: number }).format);
  const newest = Math.max(...formats);
  expect(KEPT).toEqual(expect.arrayContaining([`sqlite-${newest}.db`, `postgres-${newest}.sql`]));
});

test.each(KEPT)("%s opens whole", async (name) => {
  const store = await openKept(name);
  const starts: string[] = [];
  const { box, model, refund, support } = keptShop(store, ["Both are refunded."], (order) => starts.push(order));
  const orderOf = ({ input }: { input: unknown }): string => (input as { order: string }).order;

  expect(await refund("finished", 5)).toMatchObject({ replayed: true, artifact: { amount: 5, note: "Remboursé ✓" } });
  expect(outcomeOf(await refund("finished", 6))).toBe("key_conflict");
  expect(await refund("declined", 5)).toMatchObject({
    error: { code: "tool_error", message: "The card was declined." },
  });
  expect(await refund("denied", 80)).toMatchObject({
    error: { code: "denied", message: expect.stringContaining("Policy 4.") },
  });
  expect(textOf(await refund("settled", 5))).toBe("Found in the ledger.");
  expect((await box.unknownOutcomes()).map(orderOf).sort()).toEqual(["lost", "unknown"]);
  for (const order of ["lost", "unknown"]) expect(outcomeOf(await refund(order, 5))).toBe("outcome_unknown");
  expect(await support.resume("done", { context })).toMatchObject({ status: "done", text: "Hello." });
  expect(starts).toEqual([]);

  expect(outcomeOf(await refund("approved", 80))).toBe("ok");
  const waiting = (await box.approvals()).filter(({ actor }) => actor === "ann");
  expect((await box.pauses({ actor: "ann" })).map(({ id }) => id).sort()).toEqual(waiting.map(({ id }) => id).sort());
  const approvals = new Map(waiting.map((approval) => [orderOf(approval), approval]));
  expect([...approvals.keys()].sort()).toEqual(["parent", "pending", "run 80"]);
  expect(approvals.get("run 80")).toMatchObject({ actor: "ann", runId: "paused" });
  for (const { id } of approvals.values()) await box.decide(id, { approved: true });
  for (const order of ["pending", "parent"]) {
    expect(outcomeOf(await box.resume(approvals.get(order)!.id, { context }))).toBe("ok");
  }
  const run = await support.resume("paused", { context });
  expect(run).toMatchObject({ status: "done", text: "Both are refunded.", state: { ticket: 7 } });
  expect([run.results.map(outcomeOf), model.requests.length]).toEqual([["ok", "ok"], 1]);
  expect(starts).toEqual(["approved", "pending", "parent", "run 80"]);
});

test.each(KEPT.filter((name) => formatOf(name) >= 2))("%s keeps its steps, edits, threads and counts", async (name) => {
  const effects: string[] = [];
  const { box, call, chat } = keptDesk(await openKept(name), ["You have your 70."], (effect) => effects.push(effect));

  expect(outcomeOf(await call("eve", "erased", "credit", { amount: 5 }))).toBe("outcome_unknown");
  const open = await box.pauses({ actor: "bob" });
  const idOf = (wanted: string): string => open.find(({ kind }) => kind === wanted)!.id;
  expect(open.map(({ kind }) => kind).sort()).toEqual(["approval", "client", "event"]);
  await box.answer(idOf("event"), 930);
  await box.answer(idOf("client"), "Oslo");
  await box.decide(idOf("approval"), { approved: true });

  const results = await box.resumeReady({ context: (user) => ({ user }) });
  expect(results.map((result) => result.status === "ok" && result.artifact)).toEqual(
    expect.arrayContaining([
      "Credited 60.",
      "Oslo",
      { boughtOn: new Date(0), parts: new Set([1]), day: "tue", scan: 930 },
    ]),
  );
  expect(await chat.resume()).toMatchObject({ status: "done", text: "You have your 70." });
  expect((await chat.messages()).filter(({ role }) => role === "user")).toMatchObject([
    { content: [{ text: "Hello?" }] },
    { content: [{ text: "Credit me 70." }] },
    { late: expect.anything() },
  ]);
  expect(outcomeOf(await call("bob", "fourth", "credit", { amount: 1 }))).toBe("denied");
  expect(effects).toEqual(["credit bob 60", "credit bob 70"]);
});
