import { memoryStore, steps, type Store, textOf, tool, toolbox } from "toolhaft";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { enter, ENTRIES, only } from "../pauses/entries.js";
import { flow } from "../pauses/tools.js";
import { approvalIdOf, callOf } from "../support/calls.js";
import { description } from "./shop.js";

describe.each(ENTRIES)("under %s", (way) => {
  it("a parent's defaults are shown at its pause and kept for its resume", async () => {
    const store = memoryStore();
    const seen: unknown[] = [];
    let made = 0;
    const deploy = (currency: string) =>
      tool({
        name: "order",
        description,
        input: z.object({ id: z.number().default(() => made++), currency: z.string().default(currency) }),
        inject: { steps },
        execute: (input, { steps }) => (seen.push(input), steps.ask("day", { message: "Which day?" })),
      });
    const question = only(await enter(way, deploy("EUR"), store).start());
    const later = enter(way, deploy("USD"), store);
    await later.box.answer(question.id, "tue");
    expect(await later.resume(question)).toMatchObject({ outcome: "ok" });
    expect(seen).toEqual([question.input, question.input]);
  });
});

it("a question whose schema a deploy changed opens again with the new one", async () => {
  const store = memoryStore();
  const deploy = (schema: z.ZodType) =>
    toolbox([flow((steps) => steps.ask("day", { message: "Which day?", schema }))], { store });
  const id = approvalIdOf(await deploy(z.string()).execute(callOf("flow")));
  const box = deploy(z.number());
  await box.answer(id, "tue");
  expect(await box.resume(id)).toMatchObject({ pauses: [{ id, schema: { type: "number" } }] });
  await box.answer(id, 2);
  expect(textOf(await box.resume(id))).toBe("2");
});

it("a call's input is not stored again for each of its steps, and a lost step is still listed with it", async () => {
  const memory = memoryStore();
  let bytes = 0;
  const store: Store = {
    ...memory,
    put: (record, expected) => ((bytes += record.data.length), memory.put(record, expected)),
  };
  const input = { text: "x".repeat(100_000) };
  const payAll = flow(async (steps) => {
    for (let index = 0; index < 50; index++) await steps.run(`pay ${index}`, () => index);
    await steps.run("last", () => Promise.reject(new Error("The connection was reset.")));
  });
  const box = toolbox([payAll], { store });
  await box.execute(callOf("flow", input));
  expect(bytes).toBeLessThan(6 * input.text.length);
  expect(await box.unknownOutcomes()).toMatchObject([{ name: "last", input }]);
});
