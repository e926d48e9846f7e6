import { memoryStore, textOf, toolbox } from "toolhaft";
import { describe, expect, test } from "vitest";
import { intercept } from "../stores/intercept.js";
import { callOf, outcomeOf, sleep } from "../support/calls.js";
import { enter, ENTRIES, only } from "./entries.js";
import { flow } from "./tools.js";

describe.each(ENTRIES)("an abort under %s", (way) => {
  test("at any store operation of a resume leaves the call to be resumed", async () => {
    for (let nth = 0, left = -1; left < 0; nth++) {
      const controller = new AbortController();
      left = Infinity;
      const store = intercept(memoryStore(), async (_step, perform) => {
        const value = await perform();
        if (left-- === 0) controller.abort();
        return value;
      });
      const done: string[] = [];
      const ship = flow(async (steps) => {
        await steps.run("buy", () => done.push("buy"));
        const day = await steps.ask("day", { message: "Which day?" });
        await steps.run("book", () => done.push("book"));
        return day;
      });
      const entry = enter(way, ship, store);
      const question = only(await entry.start());
      await entry.box.answer(question.id, "tue");

      left = nth;
      await entry.resume(question, { signal: controller.signal }).catch(() => {});
      await sleep(5);
      const hasAborted = controller.signal.aborted;
      expect(await entry.resume(question), `operation ${nth}`).toMatchObject({ outcome: "ok", text: "tue" });
      expect([done, await entry.box.unknownOutcomes()]).toEqual([["buy", "book"], []]);
      left = hasAborted ? -1 : 0;
    }
  });
});

test("an event is kept that comes while its start is in doubt", async () => {
  let hook = "";
  const start = (id: string): never => {
    hook = id;
    throw new Error("The connection was reset.");
  };
  const box = toolbox([flow((steps) => steps.wait("pickup", { start }))]);
  expect(outcomeOf(await box.execute(callOf("flow")))).toBe("outcome_unknown");
  await box.answer(hook, "09:30");
  expect(await box.resumeReady()).toEqual([]);

  const [step] = await box.unknownOutcomes();
  await box.settle(step!.id, { happened: true });
  expect((await box.resumeReady()).map(textOf)).toEqual(["09:30"]);
});
