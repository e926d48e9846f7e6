import { agent, memoryStore, steps, type Store, textOf, tool, toolbox } from "toolhaft";
import { scriptedModel } from "toolhaft/testing";
import { expect, test, vi } from "vitest";

test("a call whose ending the store lost goes on once its step is settled, though its run is over", async () => {
  const inner = memoryStore({ lease: 30 });
  const store: Store = {
    ...inner,
    put: (record, expected) =>
      record.data.includes('"blockedBy"') ? Promise.reject(new Error("Down.")) : inner.put(record, expected),
  };
  const book = vi.fn(() => Promise.reject(new Error("The connection was reset.")));
  const ship = tool({
    name: "ship",
    description: "Ships an order.",
    inject: { steps },
    execute: (_input, { steps }) => steps.wait("pickup", { start: book }),
  });
  const box = toolbox([ship], { store });
  const run = await agent({ model: scriptedModel([{ calls: [{ name: "ship" }] }, "Sorry."]), tools: box }).run("Go.");
  expect(run).toMatchObject({ status: "done", results: [{ error: { code: "outcome_unknown" } }] });

  const [[lost], [event]] = [await box.unknownOutcomes(), await box.pauses()];
  await box.settle(lost!.id, { happened: true });
  await box.answer(event!.id, "Picked up.");
  await vi.waitUntil(async () => (await store.list("running"))[0]?.lapsed);
  expect((await box.resumeReady()).map(textOf)).toEqual(["Picked up."]);
  expect([book.mock.calls.length, await box.pauses({ state: "ready" })]).toEqual([1, []]);
});
