import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Approval, ToolResult, UnknownOutcome } from "toolhaft";
import { expect, test } from "vitest";
import { chatReply, ledger, SUPPORT, TOOLS } from "../cli/fixture.js";
import { type Ended, folderWith, toolhaft } from "../support/command.js";
import { requireProgram } from "../support/programs.js";

type Listing = { approvals: Approval[]; decided: Approval[]; unknownOutcomes: UnknownOutcome[] };

/** The command on one store, with one saved reply. */
function desk(reply: string): {
  stored: (...words: string[]) => Promise<Ended>;
  list: () => Promise<Listing>;
  paid: () => number[];
} {
  const { cwd, env, paid } = ledger();
  writeFileSync(join(cwd, "reply.json"), reply);
  const stored = (...words: string[]): Promise<Ended> => toolhaft([...words, "--store", "calls.db"], { cwd, env });
  return { stored, paid, list: async () => JSON.parse((await stored("approvals", TOOLS, "--json")).stdout) as Listing };
}

const RUN = ["run", TOOLS, "reply.json", "--json"];
const contents = ({ stdout }: Ended): string[] =>
  (JSON.parse(stdout) as { content: string }[]).map(({ content }) => content);

test("a reply pauses, is approved, and when run again finishes without repeating a write", async () => {
  const { stored, list, paid } = desk(chatReply(["pay", { amount: 5 }], ["pay", { amount: 60 }]));
  const first = await stored(...RUN);
  const { approvals } = JSON.parse(first.stdout) as Listing;
  expect([first.status, approvals]).toMatchObject([1, [{ name: "pay", input: { amount: 60 } }]]);
  const id = approvals[0]?.id as string;
  expect(first.stderr).toContain(`approvals approve ${TOOLS} ${id} --store calls.db`);
  expect((await stored(...RUN)).stdout).toBe(first.stdout);
  expect((await stored("approvals", TOOLS)).stdout).toMatch(
    new RegExp(`Waiting for a decision[^]*"amount":60[^]*${id}`),
  );

  expect((await stored("approvals", "approve", TOOLS, id, "--by", "supervisor", "--reason", "checked")).status).toBe(0);
  expect(await list()).toMatchObject({
    approvals: [],
    decided: [{ id, decision: { approved: true, by: "supervisor", reason: "checked" } }],
  });
  expect(await stored("approvals", "deny", TOOLS, id)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("already approved"),
  });
  expect(paid()).toEqual([5]);

  for (const again of await Promise.all([stored(...RUN), stored(...RUN)]))
    expect(contents(again)).toEqual(["Paid 5.", "Paid 60."]);
  expect(JSON.parse((await stored("approvals", "resume", TOOLS, id, "--json")).stdout)).toMatchObject({
    status: "ok",
    replayed: true,
  });
  expect(paid()).toEqual([5, 60]);
  await stored(...RUN, "--key", "anew", "--yes");
  expect(paid()).toEqual([5, 60, 5, 60]);
});

test("a denial reaches the model with its reason, and --yes does not overturn it", async () => {
  const { stored, list, paid } = desk(chatReply(["pay", { amount: 60 }]));
  await stored(...RUN);
  await stored("approvals", "deny", TOOLS, (await list()).approvals[0]?.id as string, "--reason", "Too much.");
  expect(contents(await stored(...RUN, "--yes"))[0]).toContain("Reason: Too much.");
  expect(paid()).toEqual([]);
});

test("a resume can pause again for a sibling, and --yes decides what waits", async () => {
  const { stored, list, paid } = desk(chatReply(["pay_twice", {}]));
  await stored(...RUN);
  const resumed = await stored(
    "approvals",
    "approve",
    TOOLS,
    (await list()).approvals[0]?.id as string,
    "--resume",
    "--json",
  );
  expect(JSON.parse(resumed.stdout)).toMatchObject({ status: "pending", approval: { input: { amount: 70 } } });
  expect((await stored(...RUN, "--yes")).status).toBe(0);
  expect(paid()).toEqual([60, 70]);
});

test("a write whose outcome is unknown is not repeated until it is settled as not done", async () => {
  const { stored, list, paid } = desk(chatReply(["pay", { amount: 13 }]));
  await stored(...RUN);
  await stored(...RUN);
  const id = (await list()).unknownOutcomes[0]?.id as string;
  expect((await stored("approvals", "settle", TOOLS, id)).status).toBe(2);
  expect(paid()).toEqual([13]);
  await stored("approvals", "settle", TOOLS, id, "--did-not-happen");
  await stored(...RUN);
  await stored("approvals", "settle", TOOLS, id, "--happened", "--value", "Paid after all.");
  expect(contents(await stored(...RUN))).toEqual(["Paid after all."]);
  expect(paid()).toEqual([13, 13]);
});

test("the example's large refund resumes only for its own customer, and a wrong one decides nothing", async () => {
  const cwd = folderWith({ "other.json": '{"customer":{"id":"c-9"},"db":{}}' });
  const [tools, context] = [join(SUPPORT, "tools.ts"), join(SUPPORT, "context.ts")];
  const stored = (...words: string[]): Promise<Ended> => toolhaft([...words, "--store", "calls.db", "--json"], { cwd });
  const paused = await stored("run", tools, join(SUPPORT, "large-refund.json"), "--context", context);
  const approve = [
    "approvals",
    "approve",
    tools,
    (JSON.parse(paused.stdout) as Listing).approvals[0]?.id as string,
    "--resume",
  ];
  expect(await stored(...approve, "--context", "other.json")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("another actor"),
  });
  const result = JSON.parse((await stored(...approve, "--context", context)).stdout) as ToolResult;
  expect(result).toMatchObject({ status: "ok", artifact: { orderId: "1057", amount: 18900 } });
});

test("a store that is missing or no database is named, and left alone", async () => {
  const cwd = folderWith({ "notes.txt": "These are notes, and not a database." });
  const missing = await toolhaft(["approvals", TOOLS, "--store", "typo.db"], { cwd });
  expect(missing).toMatchObject({ status: 2, stderr: expect.stringContaining("typo.db: there is no such file") });
  const wrong = await toolhaft(["call", TOOLS, "pay", '{"amount":5}', "--store", "notes.txt"], { cwd });
  expect(wrong).toMatchObject({ status: 2, stderr: expect.stringMatching(/notes.txt" is corrupt or not a database/) });
  expect(readFileSync(join(cwd, "notes.txt"), "utf8")).toBe("These are notes, and not a database.");
});

test("Node 20 uses the project's better-sqlite3 or asks for it, and Node 24 reads the same file", async () => {
  const node = process.env.NODE20;
  expect(node, "NODE20 must be the path of a Node 20 binary").toBeTruthy();
  const { cwd, env, paid } = ledger();
  const words = ["call", TOOLS, "pay", '{"amount":5}', "--store", "calls.db", "--key", "once", "--json"];
  expect(await toolhaft(words, { cwd, env, node })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("npm install better-sqlite3"),
  });
  mkdirSync(join(cwd, "node_modules"));
  symlinkSync(dirname(requireProgram.resolve("better-sqlite3/package.json")), join(cwd, "node_modules/better-sqlite3"));
  expect((await toolhaft(words, { cwd, env, node })).status).toBe(0);
  expect(JSON.parse((await toolhaft(words, { cwd, env })).stdout)).toMatchObject({ replayed: true });
  expect(paid()).toEqual([5]);
});
