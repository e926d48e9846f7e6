import { clientTool, memoryStore, tool } from "toolhaft";
import { describe, expect, test } from "vitest";
import { releasedStore } from "../stores/released-store.js";
import { DAY, enter, ENTRIES, only } from "./entries.js";
import { waitNinetyDays } from "./long-wait.js";
import { flow, pass } from "./tools.js";

describe.each(ENTRIES)("under %s", (way) => {
  test("every kind of pause waits 90 days in the memory store", async () => {
    const store = memoryStore();
    await waitNinetyDays(way, { open: () => store });
  });

  test("a store with no optional methods lists, answers and resumes a wait of a week", async () => {
    const entry = enter(
      way,
      flow((steps) => steps.wait("x", { expiresIn: 7 * DAY })),
      releasedStore(),
    );
    const pauses = [only(await entry.start()), only(await entry.start({}, { user: "bob" }))] as const;
    pass(6 * DAY);
    expect(await entry.box.pauses({ after: pauses[0].id })).toEqual([pauses[1]]);
    await entry.box.answer(pauses[1].id, "here");
    expect(await entry.box.pauses({ state: "ready", actor: "bob" })).toEqual([pauses[1]]);
    expect(await entry.resumeReady()).toMatchObject([{ text: "here" }]);
  });

  test("such a store refuses a longer wait at once, with the reason, and starts nothing", async () => {
    let starts = 0;
    const expiresIn = 90 * DAY;
    for (const subject of [
      flow((steps) => steps.wait("x", { expiresIn, start: () => starts++ })),
      flow((steps) => steps.ask("x", { expiresIn, message: "?" })),
      clientTool({ name: "locate", description: "Finds the user.", expiresIn }),
      tool({ name: "refund", description: "Refunds.", approval: { expiresIn }, execute: () => starts++ }),
    ]) {
      const entry = enter(way, subject, releasedStore());
      await expect(entry.start()).rejects.toThrow(`Tool "${subject.spec.name}" would wait for more than 7 days`);
      expect([await entry.box.pauses(), starts]).toEqual([[], 0]);
    }
  });
});
