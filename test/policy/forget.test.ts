import { memoryStore, type Store, tool, toolbox } from "toolhaft";
import { expect, it } from "vitest";
import { callOf, gate, sleep } from "../support/calls.js";
import { checkForget } from "./forgetful-shop.js";

it("erases one actor from the memory store and the cache, and keeps their writes from starting again", async () => {
  const inner = memoryStore();
  const keys = new Set<string>();
  const store: Store = { ...inner, put: (record, expected) => (keys.add(record.key), inner.put(record, expected)) };
  const rowsAt = async (key: string): Promise<string[]> => [
    JSON.stringify((await inner.get(key)) ?? ""),
    ...(await inner.log(key)),
  ];
  await checkForget(store, async () => (await Promise.all([...keys].map(rowsAt))).flat());
});

it("refuses while one of the actor's calls runs, and erases nothing", async () => {
  const { opened, open } = gate();
  const description = "A tool under test.";
  const box = toolbox([
    tool({ name: "slow", description, execute: () => opened }),
    tool({ name: "quick", description, execute() {} }),
  ]);
  await box.execute(callOf("quick"), { key: "1" });
  const running = box.execute(callOf("slow"), { key: "2" });
  await sleep(1);
  await expect(box.forget("shared")).rejects.toThrow(/still running/);
  expect(await box.execute(callOf("quick"), { key: "1" })).toMatchObject({ status: "ok", replayed: true });
  open();
  await running;
  await box.forget("shared");
});

it("refuses a store that cannot find an actor's records", async () => {
  await expect(toolbox([], { store: { ...memoryStore(), find: undefined } }).forget("ann")).rejects.toThrow(
    /find\(\) and erase\(\)/,
  );
});
