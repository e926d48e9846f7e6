import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { toolbox } from "toolhaft";
import { sqliteStore } from "toolhaft/sqlite";
import { expect, onTestFinished, test } from "vitest";
import { folderWith, ROOT } from "../support/command.js";

/** Asks for twenty refunds, in step with the other processes, and prints how many it was told to wait for. */
const CALLER = `
  import { setTimeout as sleep } from "node:timers/promises";
  import { tool, toolbox } from "toolhaft";
  import { toAiSdk } from "toolhaft/ai-sdk";
  import { sqliteStore } from "toolhaft/sqlite";
  const input = { type: "object", properties: { order: { type: "number" } } };
  const refund = tool({ name: "refund", description: "Refund.", input, approval: { from: "reviewer" }, execute() {} });
  const tools = toAiSdk(toolbox([refund], { store: sqliteStore(process.argv[1]) }));
  process.stdout.write("ready ");
  await process.stdin.toArray();
  let waiting = 0;
  for (let order = 0; order < 20; order++) {
    await sleep(20 - (Date.now() % 20));
    const told = await tools.refund.execute({ order }, { toolCallId: "call_1", messages: [] }).catch(String);
    if (told.includes("waits for a reviewer")) waiting++;
  }
  process.stdout.write(String(waiting));`;

test("processes that race to make the same calls leave one pause for each", async () => {
  const path = join(folderWith(), "store.db");
  const words = ["--input-type=module", "--eval", CALLER, path];
  const callers = Array.from({ length: 3 }, () => promisify(execFile)(process.execPath, words, { cwd: ROOT }));
  await Promise.all(
    callers.map(({ child }) => new Promise((resolve) => child.stdout?.once("data", resolve).once("end", resolve))),
  );
  for (const { child } of callers) child.stdin?.end();
  expect((await Promise.all(callers)).map(({ stdout }) => stdout)).toEqual(Array(3).fill("ready 20"));

  const store = sqliteStore(path);
  onTestFinished(() => store.close());
  expect(await toolbox([], { store }).pauses()).toHaveLength(20);
});
