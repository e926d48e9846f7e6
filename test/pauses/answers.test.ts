import { agent, clientTool, memoryStore, type Pause, SetupError, toolbox } from "toolhaft";
import { scriptedModel } from "toolhaft/testing";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { callOf, sleep } from "../support/calls.js";
import { DAY, enter, ENTRIES, HOUR, only, timeoutUnder } from "./entries.js";
import { flow, pass } from "./tools.js";

const even = z.object({ n: z.number().refine((n) => n % 2 === 0), note: z.string().optional() });
const locate = (effect?: "read", approval?: true) =>
  clientTool({ name: "locate", description: "Finds the user.", output: even, effect, approval, expiresIn: HOUR });
const WAITERS = {
  question: flow((steps) => steps.ask("n", { message: "An even number?", schema: even })),
  event: flow((steps) => steps.wait("n", { schema: even, start() {} })),
  client: locate(),
};

describe.each(ENTRIES)("under %s", (way) => {
  describe.each(Object.entries(WAITERS))("the answer to a pause of kind %s", (kind, waiter) => {
    async function paused() {
      const entry = enter(way, waiter);
      const pause = only(await entry.start());
      expect(pause.kind).toBe(kind);
      return { ...entry, pause, id: pause.id };
    }

    test("may repeat, even after the call has ended, and may not change", async () => {
      const { box, id, pause, resume } = await paused();
      await box.answer(id, { n: 2, note: "a" }, { by: "courier" });
      for (let round = 0; round < 2; round++) {
        await box.answer(id, { note: "a", n: 2 });
        await expect(box.answer(id, { n: 4 })).rejects.toThrow("already has another answer");
        expect((await resume(pause)).text).toBe('{"n":2,"note":"a"}');
      }
    });

    test("throws if it breaks the JSON Schema, and the pause stays open", async () => {
      const { box, id, pause } = await paused();
      await expect(box.answer(id, { n: "2" })).rejects.toThrow(/does not fit its schema.*\/n/);
      await expect(box.answer(id, undefined)).rejects.toThrow(SetupError);
      await expect(box.answer(id, { n: 2n })).rejects.toThrow("must be JSON");
      expect(await box.pauses()).toEqual([pause]);
    });

    test("opens the pause again if it fails a refinement", async () => {
      const { box, id, pause, resume, resumeReady } = await paused();
      await box.answer(id, { n: 3 });
      expect(await box.pauses()).toEqual([]);
      expect(only(await resume(pause))).toEqual(pause);
      expect([await box.pauses(), await resumeReady()]).toEqual([[pause], []]);
      await box.answer(id, { n: 4 });
      expect(await resumeReady()).toMatchObject([{ text: '{"n":4}' }]);
    });

    test("cannot be given by decide", async () => {
      const { box, id, pause } = await paused();
      await expect(box.decide(id, { approved: true })).rejects.toThrow("answer(id, value)");
      expect([await box.pauses(), await box.approval(id)]).toEqual([[pause], undefined]);
    });

    test("can be given on the spot, also on a resume", async () => {
      const { box, start, resume, pause } = await paused();
      const asked: Pause[] = [];
      const answerer = (each: Pause) => (asked.push(each), { n: 6 });
      expect((await start({}, { answerer })).text).toBe('{"n":6}');
      expect((await resume(pause, { answerer })).text).toBe('{"n":6}');
      expect(asked).toMatchObject([{ kind, actor: "ann", schema: pause.schema }, pause]);
      expect([await box.pauses(), await box.pauses({ state: "ready" })]).toEqual([[], []]);
      expect(only(await start({}, { answerer: () => undefined })).kind).toBe(kind);
      await expect(start({}, { answerer: () => ({ n: 1 }) })).rejects.toThrow("does not fit its schema");
    });

    test("is used only under the context of its own actor", async () => {
      const { box, id, pause, resume } = await paused();
      await box.answer(id, { n: 2 });
      await expect(resume(pause, { user: "bob" })).rejects.toThrow(SetupError);
      expect((await resume(pause)).outcome).toBe("ok");
    });

    test("is one of fifty that race, and the call goes on once", async () => {
      const { box, id, resumeReady } = await paused();
      const answers = await Promise.allSettled(Array.from({ length: 50 }, (_, n) => box.answer(id, { n: 2 * n })));
      const winners = answers.flatMap(({ status }, n) => (status === "fulfilled" ? [`{"n":${2 * n}}`] : []));
      expect(winners).toHaveLength(1);
      const resumed = await Promise.all(Array.from({ length: 50 }, resumeReady));
      expect(resumed.flat().map(({ text }) => text)).toEqual(winners);
    });
  });

  test("a client tool that gets no answer is a timeout if it reads, and in doubt if it writes", async () => {
    const [read, write] = [enter(way, locate("read")), enter(way, locate())];
    const pauses = [only(await read.start()), only(await write.start())] as const;
    pass(HOUR);
    expect((await read.resume(pauses[0])).outcome).toBe(timeoutUnder(way));
    expect((await write.resume(pauses[1])).outcome).toBe("outcome_unknown");
  });

  test("a client tool is approved before the client hears of it", async () => {
    const entry = enter(way, locate(undefined, true));
    const approval = only(await entry.start());
    await expect(entry.box.answer(approval.id, { n: 2 })).rejects.toThrow("decide(id");
    await entry.box.decide(approval.id, { approved: true });
    const client = only(await entry.resume(approval));
    expect([approval.kind, client.kind]).toEqual(["approval", "client"]);
    await entry.box.answer(client.id, { n: 2 });
    expect((await entry.resume(client)).text).toBe('{"n":2}');
  });

  test("resumeReady resumes each actor's call with that actor's context, and leaves what still waits", async () => {
    const entry = enter(way, WAITERS.question);
    const pauses = [];
    for (const user of ["ann", "bob", "cy"]) pauses.push(only(await entry.start({}, { user })));
    await entry.box.answer(pauses[0]!.id, { n: 2 });
    await entry.box.answer(pauses[2]!.id, { n: 4 });
    expect((await entry.resumeReady()).map(({ text }) => text).sort()).toEqual(['{"n":2}', '{"n":4}']);
    expect([await entry.resumeReady(), await entry.box.pauses()]).toEqual([[], [pauses[1]]]);
  });

  test("resumeReady takes up a call whose process died between two steps", async () => {
    const store = memoryStore({ lease: 100 });
    const done: string[] = [];
    let isDead = false;
    const dying = { ...store, renew: async () => true };
    const twoSteps = flow(async (steps) => {
      await steps.run("a", () => done.push("a"));
      if (!isDead) await new Promise(() => (isDead = true));
      return steps.run("b", () => done.push("b"));
    });
    void enter(way, twoSteps, dying).start();
    await sleep(300);
    const heir = enter(way, twoSteps, { ...store, lease: 30 });
    expect(await heir.resumeReady()).toMatchObject([{ outcome: "ok" }]);
    expect(done).toEqual(["a", "b"]);
  });
});

test("an unknown id gets one error, however near it is to a real one", async () => {
  const { box, start } = enter("a bare call", WAITERS.event);
  const { id } = only(await start());
  const [key, secret] = id.split("-");
  const context = { user: "ann" };
  const wrong = [`${key}-${"0".repeat(32)}`, `${"0".repeat(32)}-${secret}`, key!, "__proto__", `${id} `];
  for (const attempt of [
    (each: string) => box.answer(each, { n: "wrong" }),
    (each: string) => box.decide(each, { approved: true }),
    (each: string) => box.resume(each, { context }),
    (each: string) => box.pauses({ after: each }),
  ]) {
    const texts = await Promise.all(
      wrong.map((each) => attempt(each).catch((error) => String(error).replace(each, "ID"))),
    );
    expect([...new Set(texts)]).toEqual([expect.stringMatching(/^SetupError: There is no \w+ "ID"/)]);
  }
});

test("pauses are listed oldest first, a page at a time, by actor and by kind", async () => {
  const store = memoryStore();
  const entries = Object.values(WAITERS).map((waiter) => enter("a bare call", waiter, store));
  const all: Pause[] = [];
  for (let n = 0; n < 130; n++) all.push(only(await entries[n % 3]!.start({}, { user: n % 2 ? "ann" : "bob" })));
  const { box } = entries[0]!;
  expect(await box.pauses()).toEqual(all.slice(0, 100));
  // The last of a page may be answered before the next page is asked for.
  await box.answer(all[99]!.id, { n: 2 });
  expect(await box.pauses({ after: all[99]!.id })).toEqual(all.slice(100));
  expect(await box.pauses({ state: "ready" })).toEqual([all[99]]);
  const wanted = all.filter(({ actor, kind }) => actor === "bob" && kind === "client");
  expect(await box.pauses({ actor: "bob", kind: "client", limit: 5, after: wanted[2]!.id })).toEqual(
    wanted.slice(3, 8),
  );
  for (const query of [{ kind: "webhook" }, { limit: 0 }, { status: "open" }])
    await expect(box.pauses(query as never)).rejects.toThrow(SetupError);
});

test("a pending result describes its first pause as its approval, and a run lists only real approvals there", async () => {
  const box = toolbox([WAITERS.question, locate(undefined, true)]);
  const result = await box.execute(callOf("flow"));
  const [{ id, name, input, expiresAt }] = (await box.pauses()) as [Pause];
  expect(result).toMatchObject({ approval: { id, name, input, expiresAt } });

  const model = scriptedModel([{ calls: [{ name: "flow" }, { name: "locate" }] }]);
  const run = await agent({ model, tools: box }).run("Go");
  expect(run.pauses).toMatchObject([{ kind: "question", runId: run.id }, { kind: "approval" }]);
  expect(run.approvals).toMatchObject([{ name: "locate" }]);
});

test("each agent and toolbox on one store resumes only what is its own", async () => {
  const store = memoryStore();
  const entries = (["a bare call", "an agent", "a sub-agent"] as const).map((way) => enter(way, WAITERS.event, store));
  for (const [n, entry] of entries.entries()) await entry.box.answer(only(await entry.start()).id, { n: 2 * n });
  for (const [n, entry] of entries.entries())
    expect(await entry.resumeReady()).toMatchObject([{ text: `{"n":${2 * n}}` }]);
});

test("where nobody can be asked, the error says so", async () => {
  for (const waiter of Object.values(WAITERS)) {
    await expect(waiter.invoke({})).rejects.toMatchObject({
      code: "approval_required",
      message: expect.stringContaining("nobody can be asked"),
    });
    expect(await waiter.invoke({}, { answerer: () => ({ n: 2 }) })).toEqual({ n: 2 });
  }
});

test("an event is not started where nothing could receive it", async () => {
  let starts = 0;
  await expect(
    flow((steps) => steps.wait("x", { start: () => starts++, expiresIn: DAY })).invoke({}),
  ).rejects.toThrow();
  expect(starts).toBe(0);
});
