import { agent, clientTool, type Pause, runtime, steps, textOf, tool, toolbox, type ToolResult } from "toolhaft";
import { scriptedModel } from "toolhaft/testing";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { enter, ENTRIES, only } from "../../pauses/entries.js";
import { flow } from "../../pauses/tools.js";
import { createDatabase } from "../../support/database.js";
import { storeAt } from "../stores/backends.js";
import { call, codeOf, durableStore, until, useRedis } from "./harness.js";
import { shopOn } from "./processes.js";
import shop from "./shop.js";

const fleet = useRedis();

function pauseOf(result: ToolResult): Pause {
  if (result.status !== "pending") throw new Error(`Expected a pause, and got ${codeOf(result)}: ${textOf(result)}`);
  return result.pauses[0]!;
}

function shipping() {
  const done: string[] = [];
  const insure = tool({
    name: "insure",
    description: "Insures a parcel.",
    input: z.object({ amount: z.number() }),
    approval: true,
    execute: ({ amount }) => done.push(`insure ${amount}`),
  });
  const ship = tool({
    name: "ship",
    description: "Ships an order.",
    input: z.object({ speed: z.string().default("slow") }),
    inject: { steps, tools: runtime.tools.required() },
    approval: ({ speed }) => speed !== "slow",
    async execute({ speed }, { steps, tools }) {
      await steps.run("buy", () => done.push(`buy ${speed}`));
      const day = await steps.ask("day", { message: "Which day?", schema: z.string().refine((day) => day !== "sun") });
      await tools.call(insure, { amount: 80 });
      return `${day} ${String(await steps.wait("pickup", { start: () => done.push("book") }))}`;
    },
  });
  return { done, insure, ship };
}

describe.each(ENTRIES)("under %s, with the workers' store", (way) => {
  test("a queued call waits for a question, a nested approval and an event, and each step starts once", async () => {
    const { done, ship } = shipping();
    const store = durableStore();
    const box = toolbox([ship], { store });
    fleet.worker(box);
    const entry = enter(way, fleet.tools(box)[0]!, store);

    const question = only(await entry.start());
    expect(question).toMatchObject({ kind: "question", name: "ship", actor: "ann", callId: "call_1" });
    expect(await entry.box.pauses()).toEqual([question]);
    expect(only(await entry.resume(question))).toEqual(question);
    await entry.box.answer(question.id, "mon");
    const approval = only(await entry.resume(question));
    await entry.box.decide(approval.id, { approved: true, input: { amount: 60 } });
    const event = only((await entry.resumeReady())[0]!);
    await entry.box.answer(event.id, "at 9");
    const [last] = await entry.resumeReady();

    expect(last?.text).toBe('mon at 9\nA reviewer changed the input of "insure", which ran with {"amount":60}.');
    expect(done).toEqual(["buy slow", "insure 60", "book"]);
    expect([await entry.resumeReady(), await entry.box.unknownOutcomes(), fleet.errors]).toEqual([[], [], []]);
  });

  test("the caller's approver and answerer are asked on the spot", async () => {
    const { done, ship } = shipping();
    const store = durableStore();
    const box = toolbox([ship], { store });
    fleet.worker(box);
    const entry = enter(way, fleet.tools(box)[0]!, store);
    const options = { approver: () => true, answerer: ({ kind }: Pause) => kind };
    expect((await entry.start({ speed: "fast" }, options)).text).toBe("question event");
    expect(done).toEqual(["buy fast", "insure 80", "book"]);
    await expect(entry.start({}, { answerer: () => "sun" })).rejects.toThrow("does not fit its schema");
  });
});

test("a call can be resumed on either side of the queue, under a prefix and after an edit, and repeats no step", async () => {
  const { done, ship } = shipping();
  const store = durableStore();
  const local = toolbox([ship], { store });
  fleet.worker(local);
  const remote = toolbox(fleet.tools(local), { store });
  for (const sides of [
    [remote, local, remote, local],
    [local, remote, local, remote],
    Array(4).fill(remote.prefix("a_")),
  ]) {
    let result: ToolResult = await sides[0].execute(call(sides[0].specs()[0].name, { speed: "fast" }));
    for (const side of sides as (typeof remote)[]) {
      const { id, kind, name } = pauseOf(result);
      if (kind !== "approval") await side.answer(id, kind);
      else await side.decide(id, { approved: true, input: name === "insure" ? undefined : { speed: "air" } });
      result = await side.resume(id);
    }
    expect(textOf(result)).toMatch(/^question event\nA reviewer changed [^\n]*"air"}\.$/);
    expect(done.splice(0)).toEqual(["buy air", "insure 80", "book"]);
  }
});

test.each(["local", "queued"])("a nested call that paused as a %s tool is resumed only as one", async (first) => {
  const { done, ship } = shipping();
  const store = durableStore();
  const local = toolbox([ship], { store });
  fleet.worker(local);
  const order = tool({
    name: "order",
    description: "Orders.",
    effect: "idempotent",
    inject: { tools: runtime.tools.required() },
    execute: (_input, { tools }) => tools.call("ship", {}),
  });
  const sides = [toolbox([order, ship], { store }), toolbox([order, ...fleet.tools(local)], { store })];
  const [same, other] = first === "local" ? sides : sides.toReversed();
  const { id } = pauseOf(await same!.execute(call("order")));
  await same!.answer(id, "mon");
  await expect(other!.resume(id)).rejects.toThrow(`Resume it in a toolbox where it is ${first}.`);
  expect([pauseOf(await same!.resume(id)).name, done]).toEqual(["insure", ["buy slow"]]);
});

test("a resume that finds no worker leaves the call ready, and does not say that nothing ran", async () => {
  const store = durableStore();
  const asks = flow((steps) => steps.run("buy", () => 1).then(() => steps.ask("x", { message: "?" })), {
    timeout: 3000,
  });
  const box = toolbox([asks], { store });
  const first = fleet.worker(box);
  await first.ready;
  const remote = toolbox(fleet.tools(box), { store });
  const { id } = pauseOf(await remote.execute(call("flow")));
  await Promise.all([first.close(), remote.answer(id, "yes")]);
  expect((await remote.resumeReady()).map(codeOf)).toEqual(["outcome_unknown"]);
  await fleet.worker(box).ready;
  expect((await remote.resumeReady()).map(textOf)).toEqual(["yes"]);
});

test("a step that is lost on a worker is listed alone, and once it is settled the call goes on", async () => {
  const store = durableStore();
  const box = toolbox([flow((steps) => steps.run("pay", () => Promise.reject(new Error("Reset"))))], { store });
  fleet.worker(box);
  const remote = toolbox(fleet.tools(box), { store });
  expect(codeOf(await remote.execute(call("flow")))).toBe("outcome_unknown");
  const lost = await remote.unknownOutcomes();
  expect(lost).toMatchObject([{ name: "pay" }]);
  await remote.settle(lost[0]!.id, { happened: true, value: "paid" });
  expect((await remote.resumeReady()).map(textOf)).toEqual(["paid"]);
});

test.each(["memory", "another database"])(
  "with a caller's store in %s, steps run and nothing pauses",
  async (place) => {
    const done: string[] = [];
    const waits = flow((steps) =>
      steps.run("buy", () => done.push("buy")).then(() => steps.wait("x", { start: () => done.push("book") })),
    );
    const box = toolbox([waits], { store: durableStore() });
    fleet.worker(box);
    const remote = toolbox(fleet.tools(box), { store: place === "memory" ? undefined : durableStore() });
    for (let round = 0; round < 2; round++) {
      const result = await remote.execute(call("flow"), { key: "k" });
      expect(textOf(result)).toMatch(/waits for an event, and nobody can be asked.*"buy"/s);
      expect(codeOf(result)).toBe("approval_required");
    }
    expect([done, await box.pauses(), await remote.pauses()]).toEqual([["buy"], [], []]);
  },
);

test("a call that pauses on a worker is charged once to each side's quota", async () => {
  const store = durableStore();
  const quotas = (name: string) => [{ name, limit: 1, every: 365 * 86_400_000 }];
  const box = toolbox([flow((steps) => steps.ask("x", { message: "?" }))], { store, quotas: quotas("worker") });
  fleet.worker(box);
  const remote = toolbox(fleet.tools(box), { store, quotas: quotas("caller") });
  const { id } = pauseOf(await remote.execute(call("flow")));
  await remote.answer(id, "yes");
  expect([textOf(await remote.resume(id)), codeOf(await remote.execute(call("flow")))]).toEqual(["yes", "denied"]);
});

test("a client tool pauses at its caller, and needs no worker", async () => {
  const remote = toolbox(fleet.tools(toolbox([clientTool({ name: "locate", description: "Finds the user." })])));
  const clerk = agent({ tools: remote, model: scriptedModel([{ calls: [{ name: "locate" }] }, "Done."]) });
  const { id, pauses } = await clerk.run("Where am I?");
  await remote.answer(pauses[0]!.id, "Oslo");
  expect((await clerk.resume(id)).results.map(textOf)).toEqual(["Oslo"]);
});

describe("toolhaft worker", () => {
  const context = { user: { id: "ann", token: "" } };
  async function setUp(...flags: string[]) {
    const url = await createDatabase();
    const store = storeAt(url);
    const processes = shopOn("--redis", fleet.redis.url, "--queue", fleet.queue, "--store", url, ...flags);
    return { processes, remote: toolbox(fleet.tools(shop), { store }) };
  }

  test("--resume-every finishes a call that has its answer, with no caller", async () => {
    const { processes, remote } = await setUp("--resume-every", "50");
    const worker = await processes.startWorker();
    const { id } = pauseOf(await remote.execute(call("ask", { number: 1 }), { context }));
    await remote.answer(id, "yes");
    await until(() => worker.log().includes('Resumed "ask" (call call_1): ok.'));
    expect(await remote.resume(id, { context })).toMatchObject({ artifact: "yes for ann", replayed: true });
    expect(processes.starts()).toEqual([1, 2]);
    worker.child.kill("SIGTERM");
    await until(() => worker.child.exitCode === 0);
  });

  test("another worker takes over a call whose worker was killed between two steps", async () => {
    const { processes, remote } = await setUp("--lease", "1000");
    const doomed = await processes.startWorker({ env: { WAIT: "600000" } });
    const onEvent = ({ type }: { type: string }) => type === "call_progress" && doomed.child.kill("SIGKILL");
    const running = remote.execute(call("ask", { number: 1 }), { context, onEvent, answerer: () => "yes" });
    await until(() => doomed.child.signalCode);
    await processes.startWorker();
    expect([textOf(await running), processes.starts()]).toEqual(["yes for ann", [1, 2]]);
  });
});
