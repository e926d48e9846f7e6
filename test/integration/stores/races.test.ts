import { textOf, type ToolResult } from "toolhaft";
import { describe, expect, test } from "vitest";
import { outcomeOf } from "../../stores/till.js";
import { BACKENDS, scratchFile, emptyPlace } from "./backends.js";
import { inLanes, startsIn, startWorker, type Worker } from "./workers.js";

const ordersUpTo = (count: number): string[] => Array.from({ length: count }, (_, number) => `order ${number}`).sort();

describe.each(BACKENDS)("four processes on %s", (backend) => {
  async function fourWorkers(lease?: number): Promise<{ workers: Worker[]; ledger: string }> {
    const settings = { place: await emptyPlace(backend), ledger: scratchFile("ledger"), lease, retryFor: 60_000 };
    return { ...settings, workers: await Promise.all([1, 2, 3, 4].map(() => startWorker(settings))) };
  }

  test("set an empty store up at once, race on 1,000 keys, and start each once", async () => {
    const { workers, ledger } = await fourWorkers();
    const orders = ordersUpTo(1000);
    const winners = await inLanes(orders, async (order) => {
      const results = await Promise.all(workers.map(({ ask }) => ask("execute", { name: "refund", order, amount: 5 })));
      const winner = workers.filter((_, position) => !results[position]!.replayed).map(({ pid }) => pid);
      expect(results.map(textOf)).toEqual(workers.map(() => `${order} by ${winner.join(" and ")}`));
      return winner[0];
    });
    expect(startsIn(ledger)).toEqual(orders);
    expect(new Set(winners).size).toBeGreaterThan(1);
  });

  test.each(["refund", "close_account"] as const)("race to pause, decide and resume %s", async (name) => {
    const { workers, ledger } = await fourWorkers();
    const expected = await inLanes(ordersUpTo(200), async (order) => {
      const paused = await Promise.all(workers.map(({ ask }) => ask("execute", { name, order, amount: 80 })));
      const { id } = (paused[0] as Extract<ToolResult, { status: "pending" }>).approval;
      expect(paused).toMatchObject(workers.map(() => ({ approval: { id } })));

      // The workers disagree, and each resumes as soon as it has had its say.
      const approves = (position: number): boolean => (position + Number(order.at(-1))) % 2 === 0;
      const turns = await Promise.all(
        workers.map(async ({ ask }, position) => ({
          approved: approves(position),
          decided: await ask("decide", id, approves(position)),
          outcome: outcomeOf(await ask("resume", id)),
        })),
      );
      const [decision, ...others] = turns.filter(({ decided }) => decided);
      expect(others).toEqual([]);
      expect(turns.map(({ outcome }) => outcome)).toEqual(workers.map(() => (decision!.approved ? "ok" : "denied")));
      return [...(decision!.approved ? [order] : []), ...(name === "refund" ? [] : [`${order} fee`])];
    });
    expect(startsIn(ledger)).toEqual(expected.flat().sort());
  });

  test("wait for a call that runs for longer than its lease", async () => {
    const { workers, ledger } = await fourWorkers(1500);
    const results = await Promise.all(
      workers.map(({ ask }) => ask("execute", { name: "refund", order: "slow", amount: 5 })),
    );
    expect(results.map(outcomeOf)).toEqual(["ok", "ok", "ok", "ok"]);
    expect(startsIn(ledger)).toEqual(["slow"]);
  });
});
