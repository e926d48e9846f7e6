import { join } from "node:path";
import type { Pause, ToolResult } from "toolhaft";
import { expect, test } from "vitest";
import { type Ended, folderWith, ROOT, toolhaft } from "../support/command.js";
import { terminal } from "../support/terminal.js";

const TOOLS = join(ROOT, "test/cli/fixtures/pausing.ts");

function withStore(): (...words: string[]) => Promise<Ended> {
  const cwd = folderWith({ "reply.json": '[{ "id": "1", "name": "confirm", "arguments": "{}" }]' });
  return (...words) => toolhaft([...words, "--store", "calls.db"], { cwd });
}

const pauseIn = ({ stdout }: Ended): Pause => (JSON.parse(stdout) as { pauses: Pause[] }).pauses[0]!;
const refusal = (words: string): object => ({ status: 2, stderr: expect.stringContaining(words) });

test("approvals lists, shows and answers questions and events", async () => {
  const stored = withStore();
  const first = await stored("call", TOOLS, "ship", "--json");
  const { id } = pauseIn(first);
  expect(first).toMatchObject({ status: 1, stderr: expect.stringContaining(`answer ${TOOLS} ${id} VALUE --resume`) });
  const { stdout: listed } = await stored("approvals", TOOLS);
  expect(listed).toMatch(new RegExp(`Waiting for an answer[^]*Which floor\\?[^]*a number[^]*${id}`));
  expect(listed).not.toContain("\u001b");

  expect(await stored("approvals", "approve", TOOLS, id)).toMatchObject(refusal("not an approval"));
  expect(await stored("approvals", "answer", TOOLS, id, "top")).toMatchObject(refusal("does not fit"));
  expect(await stored("approvals", "answer", TOOLS, id, " ")).toMatchObject(refusal("VALUE is empty"));
  expect((await stored("approvals", "answer", TOOLS, id, "4", "--by", "kim")).stdout).toMatch(/by kim[^]*Answer: 4/);
  expect(JSON.parse((await stored("approvals", TOOLS, "--json")).stdout)).toMatchObject({
    unanswered: [],
    answered: [{ id, answer: { value: 4 } }],
  });

  const code = pauseIn(await stored("approvals", "resume", TOOLS, id, "--json"));
  const event = pauseIn(await stored("approvals", "answer", TOOLS, code.id, "1234", "--resume", "--json"));
  const last = await stored("approvals", "answer", TOOLS, event.id, '{"at":"9"}', "--resume", "--json");
  expect([last.status, JSON.parse(last.stdout) as ToolResult]).toMatchObject([
    0,
    { artifact: { floor: 4, code: "1234", scan: { at: "9" } } },
  ]);
});

test("run lists a client call among its pauses, and --yes does not answer it", async () => {
  const stored = withStore();
  const paused = await stored("run", TOOLS, "reply.json", "--json", "--yes");
  expect(JSON.parse(paused.stdout)).toMatchObject({ status: "paused", approvals: [], pauses: [{ kind: "client" }] });
  await stored("approvals", "answer", TOOLS, pauseIn(paused).id, "no");
  expect(JSON.parse((await stored("run", TOOLS, "reply.json", "--json")).stdout)).toMatchObject([{ artifact: false }]);
});

test("approve --input edits, and a wrong edit decides nothing", async () => {
  const stored = withStore();
  const { id } = pauseIn(await stored("call", TOOLS, "refund", '{"amount":80}', "--json"));
  const approve = (input: string) => stored("approvals", "approve", TOOLS, id, "--input", input);
  expect(await approve('{"amount":-1}')).toMatchObject(refusal("nothing was decided"));
  expect(await approve("")).toMatchObject(refusal("--input is empty"));
  expect(await stored("approvals", "answer", TOOLS, id, "yes")).toMatchObject(refusal("is an approval"));
  expect((await approve('{"amount":60}')).stdout).toMatch(/"amount":80[^]*need a manager[^]*Edited to {"amount":60}/);
  expect((await stored("approvals", "resume", TOOLS, id)).stdout).toContain("Refunded 60.");
});

test.each(["ship", "book", "confirm"])("with no terminal and no store, %s fails and starts nothing", async (name) => {
  const { status, stdout, stderr } = await toolhaft(["call", TOOLS, name]);
  expect([status, stdout]).toEqual([1, expect.stringMatching(/approval_required[^]*nobody can be asked/)]);
  expect(stderr).toContain("add --store FILE");
  expect(stderr).not.toContain("Booked.");
});

test("at a terminal a question is a prompt, which is repeated until the answer fits", async () => {
  const person = terminal(`toolhaft call ${TOOLS} ship --yes`);
  await person.shows(/ship has a question\n {2}Which floor\?.+2J\n {2}Give a number\.\n {2}Answer:$/);
  for (const [position, wrong] of ["top", "13"].entries()) {
    person.type(wrong);
    await person.shows(new RegExp(`(does not accept[^]*){${position + 1}}Answer:$`));
  }
  person.type("4");
  await person.shows(/Door code\?[^]*Answer:$/);
  person.type("0042");
  await person.shows(/Booked\.[^]*waits for an event[^]*Answer:$/);
  person.type('{"at":"9"}');
  await person.shows("[status 0]");
  expect(person.screen()).toContain('{"floor":4,"code":"0042","scan":{"at":"9"}}');
});

test("with a store, Ctrl-D leaves a question for later, and an event is not asked for", async () => {
  const store = `--store ${join(folderWith(), "calls.db")}`;
  const person = terminal(`toolhaft call ${TOOLS} ship ${store}; toolhaft call ${TOOLS} book ${store}`);
  await person.shows(/Answer:$/);
  person.press("C-d");
  await person.shows(/ship {2}pending[^]*approvals answer[^]*book {2}pending[^]*\[status 1\]/);
});
