import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { ToolResult } from "toolhaft";
import { expect, test } from "vitest";
import { valueOf } from "../../code/shop.js";
import { sleep } from "../../support/calls.js";
import { ended, folderWith } from "../../support/command.js";
import { LONG } from "../../support/long.js";
import { openPayroll } from "./payroll.js";

const [SHORT_LEASE, LONG_LEASE] = [200, 30_000];

/** Gives nothing if the process was killed. Nothing in it calls `exit`, so this also shows that it ends by itself. */
async function inProcess(
  folder: string,
  task: "run" | "all",
  lease: number,
  moment = -1,
): Promise<ToolResult | undefined> {
  const child = spawn(process.execPath, [
    join(import.meta.dirname, "payroll.js"),
    folder,
    task,
    String(lease),
    String(moment),
  ]);
  const { status, stdout, stderr } = await ended(child);
  if (child.signalCode === "SIGKILL") return undefined;
  expect(status, stderr).toBe(0);
  return JSON.parse(stdout) as ToolResult;
}

function ledgerOf(folder: string): { who: string; stamp: number }[] {
  const lines = readFileSync(join(folder, "ledger"), "utf8").split("\n").filter(Boolean);
  return lines.map((line) => JSON.parse(line) as { who: string; stamp: number });
}

function expectEachPaidOnce(folder: string, result: ToolResult, message?: string): void {
  const paid = ledgerOf(folder).map(({ who, stamp }) => `${who} ${stamp}`);
  expect(paid.sort(), message).toEqual(
    ["ann", "bob", "cat", "dan", "eve"].map((who) => `${who} ${valueOf(result) as number}`),
  );
}

/** Does what a host would: repeats the call, approves what waits, and settles what is in doubt by the ledger. */
async function recover(folder: string): Promise<ToolResult> {
  const { box, store, run } = openPayroll(folder, { lease: LONG_LEASE });
  let result = await run();
  for (let round = 0; round < 6 && result.status !== "ok"; round++) {
    for (const { id } of await box.approvals()) await box.decide(id, { approved: true });
    for (const { id, name, input } of await box.unknownOutcomes()) {
      expect(name, JSON.stringify(result)).toBe("pay");
      await box.settle(id, { happened: ledgerOf(folder).some(({ who }) => who === (input as { who: string }).who) });
    }
    result = await run();
  }
  store.close();
  return result;
}

test("a script that is killed at any write to the store goes on in another process, and pays each person once", async () => {
  let moment = 0;
  for (; ; moment += LONG ? 1 : 9) {
    const folder = folderWith({ ledger: "" });
    if (await inProcess(folder, "all", SHORT_LEASE, moment)) break;
    await sleep(SHORT_LEASE);
    expectEachPaidOnce(folder, await recover(folder), `killed at ${moment}`);
  }
  expect(moment).toBeGreaterThan(50);
});

test("processes that race to resume a script pay each person once, and get the same value", async () => {
  const folder = folderWith({ ledger: "" });
  expect(await inProcess(folder, "run", LONG_LEASE)).toMatchObject({ status: "pending", pauses: [{}, {}] });
  const { box, store } = openPayroll(folder, { lease: LONG_LEASE });
  for (const { id } of await box.approvals()) await box.decide(id, { approved: true });
  store.close();
  for (const result of await Promise.all([1, 2, 3].map(() => inProcess(folder, "run", LONG_LEASE))))
    expectEachPaidOnce(folder, result!);
});
