import { CallError, memoryStore, SetupError, type Steps, ToolError } from "toolhaft";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { gate, never, sleep } from "../support/calls.js";
import { DAY, enter, ENTRIES, HOUR, only, timeoutUnder } from "./entries.js";
import { flow, pass } from "./tools.js";

describe.each(ENTRIES)("steps under %s", (way) => {
  test("a step, a question and an event each happen once, with a new process for every entry", async () => {
    const store = memoryStore();
    const done: string[] = [];
    let hook = "";
    const ship = flow(async (steps) => {
      const label = await steps.run("buy", () => (done.push("buy"), { at: new Date(5), ids: new Set([1n]) }));
      const day = await steps.ask("day", { message: "Which day?", schema: z.enum(["mon", "tue"]) });
      const scan = await steps.wait("pickup", {
        schema: z.object({ at: z.string().transform(Number) }),
        expiresIn: 14 * DAY,
        start: (id) => done.push(`book ${day}`) && (hook = id),
      });
      return `${label.at.getTime()} ${[...label.ids].join()} ${day} ${scan.at + 1}`;
    });
    const fresh = () => enter(way, ship, store);

    const question = only(await fresh().start({ order: 17 }));
    expect(question).toMatchObject({
      kind: "question",
      name: "flow",
      callId: "call_1",
      input: { order: 17 },
      actor: "ann",
      message: "Which day?",
      schema: { enum: ["mon", "tue"] },
      expiresAt: question.at + DAY,
    });
    expect(await fresh().box.pauses()).toEqual([question]);
    expect(await fresh().box.approvals()).toEqual([]);
    expect(only(await fresh().resume(question))).toEqual(question);

    await fresh().box.answer(question.id, "tue");
    const event = only(await fresh().resume(question));
    expect(event).toMatchObject({ id: hook, kind: "event", expiresAt: event.at + 14 * DAY });
    await fresh().box.answer(hook, { at: "8" });

    const last = fresh();
    for (const pause of [question, event]) expect(await last.resume(pause)).toMatchObject({ text: "5 1 tue 9" });
    expect(done).toEqual(["buy", "book tue"]);
    expect(last.seenByModels.join()).not.toContain(hook.slice(-32));
    expect([await last.box.pauses(), await last.box.pauses({ state: "ready" })]).toEqual([[], []]);
  });

  test("each step of each call has its own key, and a signal", async () => {
    const keys: string[] = [];
    const keep = (steps: Steps, name: string) => steps.run(name, ({ key, signal }) => signal.aborted || keys.push(key));
    const entry = enter(
      way,
      flow((steps) => Promise.all([keep(steps, "a"), keep(steps, "b")])),
    );
    await entry.start();
    await entry.start();
    expect(new Set(keys).size).toBe(4);
  });

  test.each([
    ["run", "run"],
    ["run", "wait"],
    ["wait", "run"],
    ["wait", "wait"],
  ] as const)("a %s and then a %s of one name throw before the second starts", async (...methods) => {
    let starts = 0;
    const twice = flow(async (steps) => {
      for (const method of methods) {
        const start = () => starts++;
        await (method === "run" ? steps.run("pay", start) : steps.wait("pay", { start }));
      }
    });
    await expect(enter(way, twice).start({}, { answerer: () => 1 })).rejects.toThrow('the name "pay" twice');
    expect(starts).toBe(1);
  });

  test("questions of one name are matched by their order", async () => {
    const ask = (steps: Steps) => steps.ask("word", { message: "A word?" });
    const entry = enter(
      way,
      flow(async (steps) => [await ask(steps), await ask(steps), await ask(steps)]),
    );
    let progress = await entry.start();
    for (const word of ["a", null, false]) {
      await entry.box.answer(only(progress).id, word);
      progress = await entry.resume(only(progress));
    }
    expect(progress.text).toBe('["a",null,false]');
  });

  test("a tool cannot swallow a pause, nor start anything once it has paused", async () => {
    let starts = 0;
    const stubborn = flow(async (steps) => {
      try {
        return await steps.ask("sure", { message: "Sure?" });
      } catch {
        await steps.run("anyway", () => starts++).catch(() => {});
        return "went on";
      }
    });
    const entry = enter(way, stubborn);
    const question = only(await entry.start());
    await entry.box.answer(question.id, "yes");
    expect([(await entry.resume(question)).text, starts]).toEqual(["yes", 0]);
  });

  test("Promise.all gives one pending result with every pause, and the call ends when all have", async () => {
    const started = gate();
    const all = flow((steps) =>
      Promise.all([
        steps.ask("a", { message: "A?" }),
        steps.wait("b", { start: () => started.open() }),
        steps.run("slow", () => started.opened.then(() => sleep(20))).then(() => steps.ask("c", { message: "C?" })),
      ]),
    );
    const entry = enter(way, all);
    const { pauses } = await entry.start();
    expect(pauses.map(({ message, kind }) => message ?? kind)).toEqual(["A?", "event", "C?"]);
    for (const position of [2, 1]) {
      await entry.box.answer(pauses[position]!.id, position);
      expect((await entry.resume(pauses[0]!)).pauses).toEqual(pauses.slice(0, position));
    }
    await entry.box.answer(pauses[0]!.id, 0);
    expect((await entry.resume(pauses[2]!)).text).toBe("[0,1,2]");
  });

  test("a call ends only when all its pauses have, even one that it did not await", async () => {
    const racing = flow((steps) => Promise.race([steps.wait("a"), steps.wait("b")]));
    const entry = enter(way, racing);
    const [a, b] = (await entry.start()).pauses;
    await entry.box.answer(b!.id, "b won");
    expect(only(await entry.resume(b!))).toEqual(a);
    await entry.box.answer(a!.id, "a lost");
    expect((await entry.resume(a!)).text).toBe("b won");
  });

  test.each(["ask", "wait"] as const)("an expired %s throws a timeout that the tool may catch", async (method) => {
    const waitIn = (steps: Steps) =>
      method === "ask" ? steps.ask("x", { message: "?", expiresIn: HOUR }) : steps.wait("x", { expiresIn: HOUR });
    const catching = flow((steps) => waitIn(steps).catch((error: unknown) => error instanceof CallError && error.code));
    const [caught, uncaught] = [enter(way, catching), enter(way, flow(waitIn))];
    const pause = only(await caught.start());
    await uncaught.start();
    pass(HOUR);
    await expect(caught.box.answer(pause.id, 1)).rejects.toThrow("has expired");
    expect([await caught.box.pauses(), await caught.box.pauses({ state: "ready" })]).toEqual([[], [pause]]);
    expect(await caught.resumeReady()).toMatchObject([{ outcome: "ok", text: "timeout" }]);
    expect(await uncaught.resumeReady()).toMatchObject([{ outcome: timeoutUnder(way) }]);
    expect(await uncaught.box.unknownOutcomes()).toEqual([]);
  });

  test("an answer that came in time holds after the expiry", async () => {
    const entry = enter(
      way,
      flow((steps) => steps.ask("x", { message: "?", expiresIn: HOUR })),
    );
    const pause = only(await entry.start());
    await entry.box.answer(pause.id, "in time");
    pass(3 * DAY);
    expect((await entry.resume(pause)).text).toBe("in time");
  });

  test("time spent waiting for an answer does not count toward the timeout", async () => {
    const entry = enter(
      way,
      flow((steps) => steps.ask("x", { message: "?" }), { timeout: 400 }),
    );
    expect((await entry.start({}, { answerer: () => sleep(600).then(() => "slow") })).text).toBe("slow");
  });

  test("an event that arrives before start has returned does not pause the call", async () => {
    const entry = enter(
      way,
      flow((steps) => steps.wait("x", { start: (id): unknown => entry.box.answer(id, "early") })),
    );
    expect(await entry.start()).toMatchObject({ outcome: "ok", text: "early" });
  });

  test("an event that arrives while another step still runs is not lost", async () => {
    const [started, answered] = [gate<string>(), gate()];
    const both = flow((steps) =>
      Promise.all([steps.wait("x", { start: started.open }), steps.run("slow", () => answered.opened)]),
    );
    const entry = enter(way, both);
    const running = entry.start();
    const id = await started.opened;
    await sleep(30);
    await entry.box.answer(id, "midway");
    expect(await entry.resumeReady()).toEqual([]);
    answered.open();
    const first = await running;
    const [last = first] = await entry.resumeReady();
    expect(last.text).toBe('["midway",null]');
  });

  test("a start that refuses leaves no pause behind", async () => {
    const start = () => Promise.reject(new ToolError("No courier."));
    const entry = enter(
      way,
      flow((steps) => steps.wait("x", { start })),
    );
    expect(await entry.start()).toMatchObject({ outcome: "tool_error", text: "No courier." });
    expect(await entry.box.pauses()).toEqual([]);
  });

  test("a failure names the steps that had finished", async () => {
    const failing = flow(async (steps) => {
      await steps.run("charge", () => 1);
      await steps.ask("x", { message: "?", expiresIn: HOUR });
    });
    const entry = enter(way, failing);
    const pause = only(await entry.start());
    pass(HOUR);
    expect((await entry.resume(pause)).text).toContain('"charge"');
  });

  test("a step that is cut short is listed in place of its call", async () => {
    const entry = enter(
      way,
      flow((steps) => steps.run("pay", never), { timeout: 300 }),
    );
    expect((await entry.start()).outcome).toBe("outcome_unknown");
    await expect.poll(() => entry.box.unknownOutcomes()).toMatchObject([{ name: "pay", actor: "ann" }]);
  });

  test.each([true, false])("a step that is settled with happened: %s lets its call go on", async (happened) => {
    const done: string[] = [];
    const paying = flow(async (steps) => {
      const receipt = await steps.run("pay", () =>
        done.push("pay") === 1 ? Promise.reject(new Error("Reset")) : "new",
      );
      await steps.run("mail", () => done.push(`mail ${receipt}`));
    });
    const entry = enter(way, paying);
    expect((await entry.start()).outcome).toBe("outcome_unknown");
    const [step, ...others] = await entry.box.unknownOutcomes();
    expect([step?.name, others]).toEqual(["pay", []]);
    await entry.box.settle(step!.id, { happened, value: "found" });
    // A run has been told of the unknown outcome and has gone on, so the toolbox resumes the call.
    await entry.box.resumeReady({ context: (user) => ({ user }) });
    const rest = happened ? ["mail found"] : ["pay", "mail new"];
    // A sub-agent has given its answer, so there is no call left to resume.
    expect(done).toEqual(["pay", ...(way === "a sub-agent" ? [] : rest)]);
    expect(await entry.box.unknownOutcomes()).toEqual([]);
  });

  test.each<[string, (steps: Steps) => unknown, string]>([
    ["no message", (steps) => steps.ask("x", {} as never), '"message"'],
    ["no options", (steps) => steps.ask("x", undefined as never), "message"],
    ["no name", (steps) => steps.wait(""), "needs a name"],
    ["a function in place of the name", (steps) => steps.run((() => 1) as never, undefined as never), "name"],
    ["an unknown option", (steps) => steps.wait("x", { timeout: 5 } as never), '"timeout"'],
    ["more than a year", (steps) => steps.wait("x", { expiresIn: 400 * DAY }), "year"],
    ["a duration in words", (steps) => steps.wait("x", { expiresIn: "2d" as never }), "expiresIn"],
    ["a schema that is none", (steps) => steps.wait("x", { schema: "string" as never }), "schema"],
  ])("a step with %s throws to the host, and says what to change", async (_mistake, body, words) => {
    const thrown: unknown = await enter(way, flow(body))
      .start()
      .catch((error: unknown) => error);
    expect(thrown).toBeInstanceOf(SetupError);
    expect(String(thrown)).toContain(words);
  });
});
