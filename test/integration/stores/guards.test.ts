import { copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { type AuditEntry, toolbox } from "toolhaft";
import { postgresAudit } from "toolhaft/postgres";
import { type AuditTrail, sqliteAudit } from "toolhaft/sqlite";
import { describe, expect, onTestFinished, test } from "vitest";
import { checkForget } from "../../policy/forgetful-shop.js";
import { outcomeOf } from "../../stores/till.js";
import { toolhaft } from "../../support/command.js";
import { BACKENDS, emptyPlace, poolAt, scratchFile, storeAt } from "./backends.js";
import type { Request } from "./worker.js";
import { startsIn, startWorker } from "./workers.js";

/** Every column of every row, as text. */
async function dump(place: string): Promise<string[]> {
  const selects = ["toolhaft_records", "toolhaft_log"].map((table) => `SELECT * FROM ${table}`);
  if (place.startsWith("postgres:")) {
    const pool = poolAt(place);
    return (await Promise.all(selects.map((sql) => pool.query(sql)))).flatMap(({ rows }) =>
      rows.map((row) => JSON.stringify(row)),
    );
  }
  using database = new DatabaseSync(place);
  return selects.flatMap((sql) =>
    database
      .prepare(sql)
      .all()
      .map((row) => JSON.stringify(row)),
  );
}

function trailAt(place: string): AuditTrail {
  if (place.startsWith("postgres:")) return postgresAudit(poolAt(place));
  const trail = sqliteAudit(place);
  onTestFinished(() => trail.close());
  return trail;
}

const entryOf = (at: number, actor: string, name: string): AuditEntry => ({
  id: `entry ${at}`,
  type: "started",
  at,
  actor,
  name,
  input: { note: "\0✓" },
});

describe.each(BACKENDS)("on %s", (backend) => {
  test("four processes that make 100 calls against a quota of 10 start exactly 10", async () => {
    const settings = { place: await emptyPlace(backend), ledger: scratchFile("ledger"), quota: 10, retryFor: 60_000 };
    const workers = await Promise.all([1, 2, 3, 4].map(() => startWorker(settings)));
    const calls = Array.from({ length: 100 }, (_, order) =>
      workers[order % 4]!.ask("execute", { name: "refund", order: `${order}`, amount: 5 }),
    );
    const outcomes = (await Promise.all(calls)).map(outcomeOf);
    expect([startsIn(settings.ledger).length, outcomes.filter((outcome) => outcome === "denied").length]).toEqual([
      10, 90,
    ]);
  });

  test("after SIGKILL at any point, the quota holds and every write that started has its entry", async () => {
    const places = new Set<string>();
    for (let step = 1; ; step++) {
      const settings = { place: await emptyPlace(backend), ledger: scratchFile("ledger"), quota: 1, lease: 100 };
      const request: Request = { name: "refund", order: "first", amount: 5 };
      const [victim, survivor] = await Promise.all([
        startWorker({ ...settings, stopAt: [step, "SIGKILL"] }),
        startWorker(settings),
      ]);
      if (await victim.ask("execute", request).catch(() => undefined)) break;
      places.add(readFileSync(`${settings.ledger}.step`, "utf8"));
      for (const order of ["first", "second"]) await survivor.ask("execute", { ...request, order });

      const started = (await survivor.ask("audited"))
        .filter(({ type }) => type === "started")
        .map(({ input }) => (input as Request).order);
      expect(startsIn(settings.ledger).length).toBeLessThanOrEqual(1);
      expect(started).toEqual(expect.arrayContaining(startsIn(settings.ledger)));
    }
    // The charge is the one waiting record.
    expect([...places]).toEqual(expect.arrayContaining(["after put waiting", "after audit started", "in the tool"]));
  });

  test("forget leaves no row with the actor's text, and others' rows as they were", async () => {
    const place = await emptyPlace(backend);
    await checkForget(storeAt(place), () => dump(place));
  });

  test("forget erases a format 1 run that one of its calls names, and cannot find one that made no call", async () => {
    const place = await emptyPlace(backend);
    const kept = join(import.meta.dirname, "formats", backend === "SQLite" ? "sqlite-1.db" : "postgres-1.sql");
    if (backend === "SQLite") copyFileSync(kept, place);
    else await poolAt(place).query(readFileSync(kept, "utf8"));
    await toolbox([], { store: storeAt(place) }).forget("ann");
    const left = (await dump(place)).join("\n");
    expect([/ann|Refund both|order/.exec(left)?.[0], left.includes("Hello?")]).toEqual([undefined, true]);
  });

  test("an audit trail keeps an entry once, pages, filters and forgets, in the store's own database", async () => {
    const place = await emptyPlace(backend);
    const trail = trailAt(place);
    const all = [
      entryOf(1, "ann", "pay"),
      entryOf(2, "bo\0b", "pay"),
      entryOf(3, "ann", "ship'; --"),
      entryOf(4, "ann", "pay"),
    ];
    for (const entry of [...all, ...all]) await trail(entry);
    expect(await storeAt(place).get("a")).toBeUndefined();

    const timesOf = async (query: object): Promise<number[]> => (await trail.entries(query)).map(({ at }) => at);
    expect(await trail.entries()).toEqual(all);
    const queries = [
      { actor: "ann", limit: 2 },
      { actor: "ann", after: "entry 3" },
      { name: "pay", since: new Date(2) },
      { actor: "bo\0b" },
    ];
    expect(await Promise.all(queries.map(timesOf))).toEqual([[1, 3], [4], [2, 4], [2]]);
    await expect(timesOf({ user: "ann" })).rejects.toThrow(/no option "user"/);
    await expect(timesOf({ after: "entry 9" })).rejects.toThrow(/no audit entry/);
    await trail.forget("ann");
    expect(await timesOf({})).toEqual([2]);
  });

  test("toolhaft audit prints it, with a model's text as text", async () => {
    const place = await emptyPlace(backend);
    const trail = trailAt(place);
    for (const entry of [entryOf(1000, "ann", "pay\u001b[2J"), { ...entryOf(2000, "bob", "pay"), by: "sue" }])
      await trail(entry);
    const { stdout } = await toolhaft(["audit", place]);
    expect(stdout).toMatch(/^1970-01-01T00:00:01.000Z started +pay.*\[2J .* for ann\n.* for bob \(by sue\)\n$/);
    expect(stdout).not.toContain("\u001b");
    expect(
      JSON.parse((await toolhaft(["audit", place, "--actor", "bob", "--since", "1970-01-01", "--json"])).stdout),
    ).toMatchObject([{ at: 2000 }]);
    expect((await toolhaft(["audit", place, "--since", "01/02/2026"])).stderr).toContain("2026-01-31");
  });
});
