import { clientTool, type Store, tool, toolbox } from "toolhaft";
import { expect } from "vitest";
import { callOf } from "../support/calls.js";
import { DAY, enter, type EntryName, HOUR, only } from "./entries.js";
import { flow, pass } from "./tools.js";

/** `age` makes a store's own clock agree with the date, if it has one. */
export type AgingStore = { open(): Store; age?(milliseconds: number): Promise<unknown> };

const expiresIn = 100 * DAY;

/** Waits 90 days at each kind of pause, while other calls make the store clear what is old. */
export async function waitNinetyDays(way: EntryName, place: AgingStore): Promise<void> {
  const done: string[] = [];
  const subjects = [
    flow(async (steps) => {
      await steps.run("buy", () => done.push("buy"));
      // The short question is answered at once, and its answer must last as long as the event beside it.
      const short = steps.ask("day", { message: "?", expiresIn: HOUR });
      return (await Promise.all([short, steps.wait("pickup", { expiresIn, start: () => done.push("book") })])).join();
    }),
    flow((steps) => steps.ask("late", { message: "?", expiresIn })),
    clientTool({ name: "locate", description: "Finds the user.", expiresIn }),
    tool({ name: "refund", description: "Refunds.", approval: { expiresIn }, execute: () => done.push("refund") }),
  ];
  const entryFor = (position: number) => enter(way, subjects[position]!, place.open());
  const [short, event] = (await entryFor(0).start()).pauses;
  await entryFor(0).box.answer(short!.id, "mon");
  const pauses = [event!];
  for (const position of [1, 2, 3]) pauses.push(only(await entryFor(position).start()));
  const forgotten = only(
    await enter(
      way,
      flow((steps) => steps.wait("never")),
      place.open(),
    ).start(),
  );

  for (let days = 0; days < 90; days += 10) {
    pass(10 * DAY);
    await place.age?.(10 * DAY);
    await toolbox([subjects[2]!], { store: place.open() }).execute(callOf("locate"));
  }

  const { box } = entryFor(0);
  await expect(box.answer(forgotten.id, 1)).rejects.toThrow("There is no pause");
  expect(await box.pauses({ actor: "ann" })).toEqual(pauses);
  for (const { id, kind } of pauses)
    await (kind === "approval" ? box.decide(id, { approved: true }) : box.answer(id, kind));
  const texts: string[] = [];
  for (const [position, pause] of pauses.entries()) texts.push((await entryFor(position).resume(pause)).text);
  expect([texts, done]).toEqual([
    ["mon,event", "question", "client", "3"],
    ["buy", "book", "refund"],
  ]);
}
