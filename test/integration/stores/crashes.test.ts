import { readFileSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { textOf, type ToolResult } from "toolhaft";
import { describe, expect, test, vi } from "vitest";
import { outcomeOf } from "../../stores/till.js";
import { BACKENDS, scratchFile, emptyPlace, useOwnServer } from "./backends.js";
import type { Request } from "./worker.js";
import { inLanes, startsIn, startWorker } from "./workers.js";

const server = useOwnServer();

describe.each(BACKENDS)("on %s", (backend) => {
  /** Kills a new process at each step in turn. Gives, for each, what a repeat got and how many writes had started. */
  async function killAtEachStep(name: Request["name"], amount: number): Promise<string[]> {
    const settings = { place: await emptyPlace(backend), ledger: scratchFile("ledger") };
    const survivor = await startWorker(settings);
    const story: string[] = [];
    for (let step = 1; ; step++) {
      const request = { name, order: `<${step}>`, amount };
      const starts = (): string[] => startsIn(settings.ledger).filter((order) => order.startsWith(request.order));
      const victim = await startWorker({ ...settings, lease: 100, stopAt: [step, "SIGKILL"] });
      const fate = await victim.ask("complete", request).then(outcomeOf, (error: Error) => error.message);
      if (fate === "ok") return story;
      expect(fate).toBe("SIGKILL");
      const where = readFileSync(`${settings.ledger}.step`, "utf8");

      const repeat = await survivor.ask("complete", request);
      story.push(`${where}: ${repeat.replayed ? "replayed " : ""}${outcomeOf(repeat)}, ${starts().length} started`);

      // The host finds out from its ledger, and the work is then finished with each write made exactly once.
      for (const { id, name: tool, input } of await survivor.ask("unknownOutcomes")) {
        await survivor.ask("settle", id, tool === "refund" && starts().includes((input as Request).order));
      }
      expect(outcomeOf(await survivor.ask("complete", request))).toBe("ok");
      expect(starts()).toEqual(name === "refund" ? [request.order] : [request.order, `${request.order} fee`]);
    }
  }

  const FROM_CLAIM_TO_RECORD = [
    "before put running: ok, 1 started",
    "after put running: outcome_unknown, 0 started",
    "in the tool: outcome_unknown, 1 started",
    "before put finished: outcome_unknown, 1 started",
    "after put finished: replayed ok, 1 started",
  ];

  test("a keyed write survives SIGKILL at each step", async () => {
    expect(await killAtEachStep("refund", 5)).toEqual(FROM_CLAIM_TO_RECORD);
  });

  test("an approved write survives SIGKILL at each step from its pause on", async () => {
    const waiting = ["before put waiting: ok, 1 started", "after put waiting: ok, 1 started"];
    expect(await killAtEachStep("refund", 80)).toEqual([...waiting, ...waiting, ...FROM_CLAIM_TO_RECORD]);
  });

  test("the writes of a parent that pauses between them survive SIGKILL at each step", async () => {
    const story = await killAtEachStep("close_account", 80);
    expect(story.filter((line) => line.startsWith("in the tool"))).toEqual([
      "in the tool: outcome_unknown, 1 started",
      "in the tool: outcome_unknown, 2 started",
    ]);
  });

  test("an agent's run that pauses survives SIGKILL at each step", async () => {
    const settings = { place: await emptyPlace(backend), ledger: scratchFile("ledger") };
    const survivor = await startWorker(settings);
    const outcomes = new Set<string>();
    for (let step = 1; ; step++) {
      const victim = await startWorker({ ...settings, lease: 100, stopAt: [step, "SIGKILL"] });
      const fate = await victim.ask("completeRun", `<${step}>`).then(({ status }) => status, String);
      if (fate === "done") break;
      expect(fate).toBe("Error: SIGKILL");
      const run = await survivor.ask("completeRun", `<${step}>`);
      expect([run.status, run.results.length]).toEqual(["done", 2]);
      for (const result of run.results) {
        outcomes.add(
          `${outcomeOf(result)}, ${startsIn(settings.ledger).filter((order) => order === result.callId).length}`,
        );
      }
    }
    expect([...outcomes].sort()).toEqual(["ok, 1", "outcome_unknown, 0", "outcome_unknown, 1"]);
  });

  test("a claimant that wakes after its lease keeps its value, but cannot overwrite a settled record", async () => {
    const settings = { place: await emptyPlace(backend), ledger: scratchFile("ledger") };
    const request: Request = { name: "refund", order: "17", amount: 5 };
    const sleeper = await startWorker({ ...settings, lease: 100, stopAt: ["in the tool", "SIGSTOP"] });
    const other = await startWorker(settings);
    const late = sleeper.ask("execute", request);
    await vi.waitFor(() => expect(startsIn(settings.ledger)).toEqual(["17"]), 30_000);

    expect(outcomeOf(await other.ask("execute", request))).toBe("outcome_unknown");
    await other.ask("settle", (await other.ask("unknownOutcomes"))[0]!.id, true);
    process.kill(sleeper.pid, "SIGCONT");
    expect(textOf(await late)).toBe(`17 by ${sleeper.pid}`);
    expect(textOf(await other.ask("execute", request))).toContain("confirmed");
    expect(startsIn(settings.ledger)).toEqual(["17"]);
  });
});

describe("PostgreSQL is restarted under load, cleanly and by a crash", () => {
  /** Four processes race on new keys through the restarts. Afterwards every key is tried again. */
  async function restartUnderLoad(retryFor: number, lease: number) {
    const settings = { place: await server().createDatabase(), ledger: scratchFile("ledger"), retryFor, lease };
    const workers = await Promise.all([1, 2, 3, 4].map(() => startWorker(settings)));
    const round = (order: string): Promise<ToolResult[]> =>
      Promise.all(workers.map(({ ask }) => ask("execute", { name: "refund", order, amount: 5 })));
    const during = new Map<string, ToolResult[]>();
    let restarting = true;
    let count = 0;
    const load = Array.from({ length: 16 }, async () => {
      while (restarting) {
        const order = `order ${count++}`;
        during.set(order, await round(order));
        await sleep(10);
      }
    });
    const moreStarts = async (): Promise<void> => {
      const goal = startsIn(settings.ledger).length + 100;
      await vi.waitFor(() => expect(startsIn(settings.ledger).length).toBeGreaterThan(goal), 60_000);
    };
    for (const mode of ["immediate", "fast"] as const) {
      await moreStarts();
      // Whatever else is caught midway, this one write is sure to end while the server is down.
      const order = `held ${mode}`;
      const held = round(order);
      await vi.waitFor(() => expect(startsIn(settings.ledger)).toContain(order), 60_000);
      await server().halt(mode);
      writeFileSync(`${settings.ledger}.${order}`, "");
      await (retryFor === 0 ? held : sleep(100));
      await server().start();
      during.set(order, await held);
    }
    await moreStarts();
    restarting = false;
    await Promise.all(load);

    const auditor = await startWorker({ ...settings, retryFor: 60_000 });
    const repeat = (order: string): Promise<ToolResult> => auditor.ask("execute", { name: "refund", order, amount: 5 });
    const keys = await inLanes([...during], async ([order, results]) => ({ results, after: await repeat(order) }));
    const starts = startsIn(settings.ledger);
    expect(starts).toEqual([...new Set(starts)]);
    return keys;
  }

  test("a store that keeps trying fails no call and loses no record", async () => {
    for (const { results, after } of await restartUnderLoad(60_000, 60_000)) {
      expect(after).toMatchObject({ status: "ok", replayed: true });
      expect(results.map(textOf)).toEqual(results.map(() => textOf(after)));
    }
  });

  test("with a store that gives up at once, a result that went unrecorded repeats as unknown", async () => {
    let unrecorded = 0;
    for (const { results, after } of await restartUnderLoad(0, 1000)) {
      const paid = results.filter(({ status }) => status === "ok");
      // A replay proves that the record was committed.
      if (paid.some(({ replayed }) => replayed)) expect(after.status).toBe("ok");
      if (after.status === "ok") expect(paid.map(textOf)).toEqual(paid.map(() => textOf(after)));
      else expect(outcomeOf(after)).toBe("outcome_unknown");
      if (paid.length > 0 && after.status !== "ok") unrecorded++;
    }
    expect(unrecorded).toBeGreaterThanOrEqual(2);
  });
});
