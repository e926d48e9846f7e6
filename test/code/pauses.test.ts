import fc from "fast-check";
import { fromContext, memoryStore, steps, textOf, tool, toolbox, ToolError, type ToolResult } from "toolhaft";
import { codeMode } from "toolhaft/code";
import { afterEach, expect, it, vi } from "vitest";
import { z } from "zod";
import { approvalIdOf, artifactOf, outcomeOf, sleep } from "../support/calls.js";
import { LONG } from "../support/long.js";
import { approveAll, scriptCall, scriptedShop, shop, valueOf } from "./shop.js";

afterEach(() => void vi.useRealTimers());

it("pauses once for all of Promise.all, and replays time and randomness", async () => {
  const { box, run, paid } = scriptedShop();
  vi.useFakeTimers({ toFake: ["Date"], now: 1000 });
  const first = await run(`
    const [began, luck] = [Date.now(), Math.random()];
    await tools.pay({ amount: luck });
    console.log("paid");
    await Promise.all([tools.pay({ amount: began }), tools.pay({ amount: 200 + luck })]);
    return [began, Date.now(), luck];`);
  expect(first).toMatchObject({ pauses: [{ name: "pay", input: { amount: 1000 } }, { name: "pay" }] });
  vi.setSystemTime(5000);
  const [luck = 0] = paid;
  expect(artifactOf(await approveAll(box, first))).toEqual({ value: [1000, 5000, luck], logs: ["paid"] });
  expect(paid).toEqual([luck, 1000, 200 + luck]);
});

it("waits for a script that computes for long between its calls, also in a replay", async () => {
  const { box, run, paid } = scriptedShop({ limits: { cpuMs: 50_000 } });
  const first = await run(`
    const large = tools.pay({ amount: 200 });
    await tools.order({ id: 1 });
    for (let i = 0; i < 2e7; i++);
    await Promise.all([large, tools.pay({ amount: 300 }), tools.pay({ amount: 1 })]);`);
  expect(first).toMatchObject({ pauses: [{}, {}] });
  expect(outcomeOf(await approveAll(box, first))).toBe("ok");
  expect(paid).toEqual([1, 200, 300]);
});

it("cannot catch a pause, or skip one by not awaiting it", async () => {
  const { box, run, paid } = scriptedShop();
  const caught = await run(
    "try { await tools.pay({ amount: 200 }) } catch { await tools.pay({ amount: 1 }) } finally { await tools.pay({ amount: 2 }) }",
  );
  const dropped = await run("tools.pay({ amount: 300 }); return 'sent'");
  expect([outcomeOf(caught), outcomeOf(dropped), paid]).toEqual(["pending", "pending", []]);
  await approveAll(box, caught);
  expect(valueOf(await approveAll(box, dropped))).toBe("sent");
  expect(paid).toEqual([200, 2, 300]);
});

it("sees a denial as an error, and an edited call's value as a value", async () => {
  const { box, run, paid } = scriptedShop();
  const first = await run("return Promise.all([200, 300].map((amount) => tools.pay({ amount }).catch((e) => e.code)))");
  const [denied, edited] = (await box.pauses()).toSorted((a, b) =>
    JSON.stringify(a.input).localeCompare(JSON.stringify(b.input)),
  );
  await box.decide(denied!.id, { approved: false });
  await box.decide(edited!.id, { approved: true, input: { amount: "150" } });
  const result = await box.resume(approvalIdOf(first));
  expect([valueOf(result), paid]).toEqual([["denied", { receipt: 1 }], [150]]);
  expect(textOf(result)).toContain('A reviewer changed the input of "pay", which ran with {"amount":150}.');
});

it("pays once for an approval that is resumed many times at once", async () => {
  const { box, run, paid } = scriptedShop();
  const id = approvalIdOf(await run("await tools.pay({ amount: 1 }); return tools.pay({ amount: 200 })"));
  await box.decide(id, { approved: true });
  const results = [...(await Promise.all([box.resume(id), box.resume(id), box.resume(id)])), await box.resume(id)];
  expect(results.map(valueOf)).toEqual(results.map(() => ({ receipt: 2 })));
  expect(paid).toEqual([1, 200]);
});

it("pauses for the question of a tool that it calls", async () => {
  const book = tool({
    name: "book",
    description: "Book.",
    inject: { steps },
    execute: (_input, { steps }) => steps.ask("day", { message: "Which day?", schema: z.string() }),
  });
  const box = codeMode(toolbox([book]));
  const id = approvalIdOf(await box.execute(scriptCall("return (await tools.book()).toUpperCase()")));
  await box.answer(id, "mon");
  expect(valueOf(await box.resume(id))).toBe("MON");
});

it("stays paused when a resume lacks a context value", async () => {
  const { pay, paid } = shop();
  const note = tool({
    name: "note",
    description: "Note.",
    inject: { db: fromContext<string>() },
    execute: (_input, { db }) => db,
  });
  const box = codeMode(toolbox([pay, note], { actor: "shared" }));
  const context = { db: "db" };
  const id = approvalIdOf(
    await box.execute(scriptCall("await tools.pay({ amount: 200 }); return tools.note().catch(() => 0)"), { context }),
  );
  await box.decide(id, { approved: true });
  await expect(box.resume(id, { context: {} as never })).rejects.toThrow('needs the context value "db"');
  expect([valueOf(await box.resume(id, { context })), paid]).toEqual(["db", [200]]);
});

it("goes on once a lost write is settled, and sees all else as before", async () => {
  const { order, pay, paid } = shop();
  let isDown = true;
  const flaky = tool({
    name: "flaky",
    description: "Read.",
    effect: "read",
    execute: () => (isDown ? Promise.reject(new Error("down")) : 2),
  });
  const slow = tool({ name: "slow", description: "Read.", effect: "read", execute: () => sleep(100) });
  const wire = tool({ name: "wire", description: "Wire.", execute: () => Promise.reject(new Error("lost")) });
  const box = codeMode(toolbox([order, pay, flaky, slow, wire]));
  const call = scriptCall(`
    await tools.pay({ amount: await tools.flaky().catch(() => 1) });
    await Promise.all([tools.slow(), tools.order({ id: 1 })].map((read, n) => read.then(() => tools.pay({ amount: 10 + n + Math.random() }))));
    return tools.wire();`);
  expect(outcomeOf(await box.execute(call, { key: "k" }))).toBe("outcome_unknown");
  const [lost] = await box.unknownOutcomes();
  isDown = false;
  await box.settle(lost!.id, { happened: true, value: "wired" });
  expect([valueOf(await box.execute(call, { key: "k" })), paid.length]).toEqual(["wired", 3]);
});

/** Expressions that give a promise of a number. `N` becomes a number of that place's own, and `x` is the latest value. */
const { expression } = fc.letrec<{ expression: string }>((tie) => {
  const inner = tie("expression");
  const list = fc
    .array(inner, { minLength: 2, maxLength: 3 })
    .map((items) => `[${items.map((item) => `${item}.catch(code)`).join(", ")}]`);
  return {
    expression: fc.oneof(
      { maxDepth: 3, depthSize: "medium" },
      fc
        .constantFrom("write", "write", "read", "fail")
        .map((name) => `tools.${name}({ place: N, x, luck: Math.random(), at: Date.now() })`),
      list.map((items) => `Promise.all(${items}).then((all) => all.reduce((a, b) => a * 3 + b) % 1000)`),
      // Which call wins depends on the order of approvals, so the winner is only handed to a write that is not compared.
      list.map(
        (items) =>
          `(async (all) => { await tools.won({ winner: await Promise.race(all) }); return (await Promise.all(all))[0]; })(${items})`,
      ),
      fc.tuple(inner, inner).map(([a, b]) => `${a}.then((x) => ${b})`),
      fc.tuple(inner, inner).map(([a, b]) => `${a}.catch(() => ${b})`),
      inner.map(
        (body) => `(async (x) => { for (let i = 0; i < 2; i++) x += await ${body}.catch(code); return x; })(x)`,
      ),
    ),
  };
});

function drawnShop(isPausing: boolean) {
  const started: { name: string; place?: number; x?: number }[] = [];
  const input = z.object({ place: z.number(), x: z.number(), luck: z.number(), at: z.number() });
  const make = (name: string, effect: "read" | "write") =>
    tool({
      name,
      description: "A drawn call.",
      effect,
      input,
      approval: isPausing,
      async execute({ place, x, luck }) {
        started.push({ name, place, x });
        await sleep(luck * 3);
        if (name === "fail") throw new ToolError("No.");
        return (place * 7 + x) % 1000;
      },
    });
  const won = tool({
    name: "won",
    description: "Note a winner.",
    input: z.object({ winner: z.number() }),
    approval: isPausing,
    execute: () => void started.push({ name: "won" }),
  });
  const box = codeMode(
    toolbox([make("write", "write"), make("read", "read"), make("fail", "write"), won], { store: memoryStore() }),
  );
  return {
    box,
    summary: (result: ToolResult) => [artifactOf(result), started.map((call) => JSON.stringify(call)).sort()],
  };
}

it(
  "gives a drawn script that pauses at every call the value and the calls of one that never does",
  { timeout: 600_000 },
  async () => {
    await fc.assert(
      fc.asyncProperty(expression, fc.infiniteStream(fc.nat()), async (drawn, picks) => {
        let place = 0;
        const call = scriptCall(
          `const x = 1, code = (e) => e.code.length; return ${drawn.replaceAll(/\bN\b/g, () => String(++place))}.catch(code)`,
        );
        const [plain, pausing] = [drawnShop(false), drawnShop(true)];
        const expected = plain.summary(await plain.box.execute(call));
        const first = await pausing.box.execute(call);
        expect(outcomeOf(first)).toBe("pending");
        expect(pausing.summary(await approveAll(pausing.box, first, (count) => picks.next().value % count))).toEqual(
          expected,
        );
      }),
      { seed: 18, numRuns: LONG ? 1000 : 40 },
    );
  },
);
