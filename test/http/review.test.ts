import { agent, textOf, tool, toolbox } from "toolhaft";
import { reviewHandler } from "toolhaft/http";
import { scriptedModel } from "toolhaft/testing";
import { expect, it, onTestFinished, vi } from "vitest";
import { approvalIdOf, callOf } from "../support/calls.js";
import { textsIn, visitor } from "./client.js";
import { type Desk, openDesk } from "./desk.js";

async function asked(desk: Desk, amount: number, user = "ann"): Promise<string> {
  return approvalIdOf(await desk.box.execute(callOf("refund", { amount }), { context: { user } }));
}

it("lists only the approvals that this reviewer may decide, a page at a time", async () => {
  const desk = openDesk();
  for (let amount = 250; amount > 0; amount--) await asked(desk, amount, amount === 50 ? "junior" : "ann");
  await desk.box.execute(callOf("book"), { context: { user: "ann" } });
  const junior = visitor(desk, "staff=junior");
  const first = await junior.pauses("?limit=60");
  expect(first[0]).toMatchObject({ actor: "ann", name: "refund", message: "Refunds need a supervisor." });
  await junior.decide(first.at(-1)?.id, { approved: false });
  const all = [...first, ...(await junior.pauses(`?after=${first.at(-1)?.id}`))];
  const expected = Array.from({ length: 100 }, (_, index) => 100 - index).filter((amount) => amount !== 50);
  expect(all.map(({ input }) => input)).toEqual(expected.map((amount) => ({ amount })));
  for (const query of ["limit=0", "limit=x", "limit=101", "after=x"])
    expect((await junior.fetch(`/api/review/pauses?${query}`)).status).toBe(400);
});

it("gives the same 404 for an unknown id, a forbidden approval, the reviewer's own and a question", async () => {
  const desk = openDesk();
  const question = approvalIdOf(await desk.box.execute(callOf("book"), { context: { user: "ann" } }));
  for (const id of ["nothing", await asked(desk, 500), await asked(desk, 5, "junior"), question]) {
    const response = await visitor(desk, "staff=junior").decide(id, { approved: true });
    expect([response.status, await response.text()]).toEqual([404, expect.stringContaining("no such approval")]);
  }
  expect(await desk.box.pauses()).toHaveLength(3);
});

it("does not let an edit take a call past what the reviewer may decide", async () => {
  const desk = openDesk();
  const id = await asked(desk, 50);
  const junior = visitor(desk, "staff=junior");
  for (const input of [{ amount: 5000 }, '{"amount":5000}', { amount: "5000" }])
    expect((await junior.decide(id, { approved: true, input })).status).toBe(403);
  expect((await junior.decide(id, { approved: true, input: { amount: 60 } })).status).toBe(200);
  expect(desk.done).toEqual(["paid ann 60"]);
});

it("shows nothing to somebody who is no reviewer", async () => {
  const { fetch } = visitor(openDesk(), "user=ann");
  for (const path of ["/api/review", "/api/review/pauses"]) expect((await fetch(path)).status).toBe(401);
});

it("takes one of many decisions, and keeps who made it", async () => {
  const desk = openDesk();
  const id = await asked(desk, 5);
  const deciding = ["sam", "sue", "sal"].map((name) =>
    visitor(desk, `staff=${name}`).decide(id, { approved: true, reason: name }),
  );
  expect((await Promise.all(deciding)).map(({ status }) => status).sort((a, b) => a - b)).toEqual([200, 409, 409]);
  const { by, reason } = (await desk.box.approval(id))?.decision ?? {};
  expect([desk.done, by]).toEqual([["paid ann 5"], reason]);
});

it.each([
  [{}, '"approved"'],
  [{ approved: "false" }, '"approved"'],
  [{ approved: true, by: "boss" }, '"by"'],
  [{ approved: true, arguments: { amount: 1 } }, '"arguments"'],
  [{ approved: true, input: { amount: -1 } }, "amount"],
  [{ approved: true, input: null }, "not valid"],
])("decides nothing on %j, and says why", async (decision, cause) => {
  const desk = openDesk();
  const response = await visitor(desk, "staff=sam").decide(await asked(desk, 5), decision);
  expect([response.status, await response.text()]).toEqual([400, expect.stringContaining(cause)]);
  expect(await desk.box.pauses()).toHaveLength(1);
});

it("says that an approval has expired", async () => {
  const desk = openDesk();
  const id = await asked(desk, 5);
  vi.setSystemTime(Date.now() + 2 * 86_400_000);
  onTestFinished(() => void vi.useRealTimers());
  const response = await visitor(desk, "staff=sam").decide(id, { approved: true });
  expect([response.status, await response.text()]).toEqual([409, "This approval has expired."]);
});

it("resumes a run and a thread, and tells the model why it was denied", async () => {
  const desk = openDesk();
  const [ann, sam] = [visitor(desk, "user=ann"), visitor(desk, "staff=sam")];
  await desk.support.run('/refund {"amount":7}', { context: { user: "bob" } });
  await ann.chat().sendMessage({ text: "/wipe" });
  const [run, thread] = await sam.pauses();
  expect(await (await sam.decide(run?.id, { approved: true })).json()).toEqual({ approved: true, resumed: true });
  await sam.decide(thread?.id, { approved: false, reason: "Too rash." });
  expect([desk.done, textsIn(await ann.history()).at(-1)]).toEqual([
    ["paid bob 7"],
    expect.stringContaining("Too rash."),
  ]);
});

it("serves a toolbox, and leaves a run to its agent", async () => {
  const box = toolbox([tool({ name: "wipe", description: "Wipe.", approval: true, execute: () => "Wiped." })]);
  const reviewer = () => ({ id: "sam", may: () => true });
  const id = approvalIdOf(await box.execute(callOf("wipe")));
  await visitor({ handle: reviewHandler(box, { reviewer, path: "/inbox/" }) }, "").post(`/inbox/pauses/${id}`, {
    approved: true,
  });
  const replay = await box.resume(id);
  expect([textOf(replay), replay.replayed]).toEqual(["Wiped.", true]);

  const desk = openDesk();
  const context = (user: string) => ({ user });
  const { pauses } = await desk.support.run("/wipe", { context: context("ann") });
  const response = await visitor({ handle: reviewHandler(desk.box, { reviewer, context }) }, "").decide(pauses[0]?.id, {
    approved: true,
  });
  expect([response.status, await response.json(), desk.done]).toEqual([202, { approved: true, resumed: false }, []]);
  await desk.support.resumeReady({ context });
  expect(desk.done).toEqual(["wiped"]);
});

it("leaves another agent's runs and threads to that agent", async () => {
  const desk = openDesk();
  const context = (user: string) => ({ user });
  await desk.support.run('/refund {"amount":1}', { context: context("ann") });
  await desk.support.thread("chat", { context: context("ann") }).send('/refund {"amount":2}');
  const tools = toolbox([], { store: desk.store, actor: () => "ann" });
  const errors: unknown[] = [];
  const handle = reviewHandler(agent({ name: "sales", model: scriptedModel(["No such tool."]), tools }), {
    reviewer: () => ({ id: "sam", may: () => true }),
    onError: (error) => errors.push(error),
  });
  const sam = visitor({ handle }, "");
  for (const { id } of await sam.pauses()) expect((await sam.decide(id, { approved: true })).status).toBe(202);
  await desk.support.resumeReady({ context });
  expect([desk.done.toSorted(), errors]).toEqual([["paid ann 1", "paid ann 2"], []]);
});
