import { spawn } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { sqliteStore } from "toolhaft/sqlite";
import { expect, onTestFinished, test } from "vitest";
import { asActor, desk, linesOf } from "../agent/support.js";

const PATIENTLY = { timeout: 60_000 };

/** Another process in the middle of a turn, and a desk here on the same store. */
async function midTurn() {
  const folder = mkdtempSync(join(tmpdir(), "toolhaft-thread-"));
  const file = join(folder, "store.db");
  const store = sqliteStore(file);
  const child = spawn(process.execPath, [
    "--import",
    "toolhaft/register",
    join(import.meta.dirname, "thread-process.ts"),
    file,
  ]);
  onTestFinished(() => {
    child.kill("SIGKILL");
    store.close();
    rmSync(folder, { recursive: true });
  });
  let printed = "";
  child.stdout.on("data", (chunk: Buffer) => (printed += chunk.toString()));
  await expect.poll(() => printed, PATIENTLY).toContain("paid 20");
  return { child, printed: () => printed, ...desk(["It is paid."], { store }) };
}

test("a turn is stopped from another process", async () => {
  const { thread, printed, support } = await midTurn();
  expect(await thread.stop()).toBe(true);
  await expect.poll(printed, PATIENTLY).toContain("aborted");
  expect(await support.resumeReady(asActor)).toEqual([]);
}, 120_000);

test("a turn whose process is killed is finished by another, which does not pay again", async () => {
  const { child, thread, support, paid } = await midTurn();
  child.kill("SIGKILL");
  await expect.poll(() => support.resumeReady(asActor), PATIENTLY).toMatchObject([{ status: "done" }]);
  expect(linesOf(await thread.messages())).toEqual([
    "user: Refund",
    "assistant: refund",
    "tool: Paid 20.",
    "assistant: It is paid.",
  ]);
  expect(paid).toEqual([]);
}, 120_000);
