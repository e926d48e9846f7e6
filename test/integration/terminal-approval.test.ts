import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { chatReply, ledger, TOOLS } from "../cli/fixture.js";
import { terminal } from "../support/terminal.js";

const ASKING = /Approve\? \[y\/N\]$/;

test("run asks about one call at a time, with the whole input, even when the reply came through a pipe", async () => {
  const { cwd, env, paid } = ledger();
  const memo = `${"long ".repeat(40)}END\u009b2J`;
  writeFileSync(join(cwd, "reply.json"), chatReply(["pay", { amount: 60, memo }], ["pay", { amount: 70 }]));
  const person = terminal(`cat ${cwd}/reply.json | toolhaft run ${TOOLS} -`, env);
  await person.shows(ASKING);
  expect(person.screen()).toContain("END\\u009b2J");
  expect(person.screen()).not.toContain("70");
  person.type("maybe");
  await person.shows(/Answer "y", "n"[^]*\[y\/N\]$/);
  person.type("y");
  await person.shows(/\{"amount":70\}\n {2}Approve\? \[y\/N\]$/);
  person.type("no, too much");
  await person.shows("[status 1]");
  expect(person.screen()).toContain("Reason: too much");
  expect(paid()).toEqual([60]);
});

test.for([
  ["Enter", "denied", 1],
  ["C-d", "denied", 1],
  ["C-c", "aborted", 130],
] as const)("%s at the question does not approve", async ([key, code, status]) => {
  const { env, paid } = ledger();
  const person = terminal(`toolhaft call ${TOOLS} pay '{"amount":60}'`, env);
  await person.shows(ASKING);
  person.press(key);
  await person.shows(`[status ${status}]`);
  expect(person.screen()).toContain(`✗ pay  ${code}`);
  expect(paid()).toEqual([]);
});

test("--pause does not ask, and the same call asks later", async () => {
  const { cwd, env, paid } = ledger();
  const call = `toolhaft call ${TOOLS} pay '{"amount":60}' --store ${cwd}/calls.db --key first`;
  const person = terminal(`${call} --pause; ${call}`, env);
  await person.shows(/approvals approve [^]*Approve\? \[y\/N\]$/);
  person.type("y");
  await person.shows("[status 0]");
  expect(paid()).toEqual([60]);
});
