import { copyFileSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { textOf } from "toolhaft";
import { expect, onTestFinished, test, vi } from "vitest";
import { outcomeOf } from "../../stores/till.js";
import { poolAt, storeAt, emptyPlace } from "./backends.js";
import { context, keptShop, WRITTEN_AT } from "./kept-shop.js";

const FOLDER = join(import.meta.dirname, "formats");
const KEPT = readdirSync(FOLDER);

async function restore(name: string): Promise<string> {
  const place = await emptyPlace(name.startsWith("sqlite") ? "SQLite" : "PostgreSQL");
  if (name.startsWith("sqlite")) copyFileSync(join(FOLDER, name), place);
  else await poolAt(place).query(readFileSync(join(FOLDER, name), "utf8"));
  return place;
}

test("a database of the present format is kept for each store", async () => {
  const [file, url] = [await emptyPlace("SQLite"), await emptyPlace("PostgreSQL")];
  await Promise.all([file, url].map((place) => storeAt(place).get("a")));
  using database = new DatabaseSync(file);
  const question = "SELECT version FROM toolhaft_format";
  expect(KEPT).toContain(`sqlite-${Number(database.prepare(question).get()?.["version"])}.db`);
  expect(KEPT).toContain(`postgres-${(await poolAt(url).query<{ version: number }>(question)).rows[0]?.version}.sql`);
});

test.each(KEPT)("%s opens whole", async (name) => {
  const store = storeAt(await restore(name));
  vi.setSystemTime(WRITTEN_AT + 3_600_000);
  onTestFinished(() => void vi.useRealTimers());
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
  const approvals = new Map((await box.approvals()).map((approval) => [orderOf(approval), approval]));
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
