import { runtime, SetupError, tool, toolbox, ToolError } from "toolhaft";
import { redisBus, type RedisBus, type RedisBusOptions } from "toolhaft/bullmq";
import { expect, onTestFinished, test } from "vitest";
import { gate, until, useRedis } from "./harness.js";

const fleet = useRedis();

function open(options?: RedisBusOptions, database = 0): RedisBus {
  const opened = redisBus(`${fleet.redis.url}/${database}`, { name: fleet.queue, ...options });
  onTestFinished(() => opened.close());
  return opened;
}

test("an emit reaches each handler once and in order, here and elsewhere, whatever other handlers do", async () => {
  const [here, there] = [open(), open()];
  const [near, far]: [unknown[], unknown[]] = [[], []];
  there.on("news", () => Promise.reject(new Error("broken")));
  there.on("news", (payload) => far.push(payload));
  await there.ready();
  here.on("news", (payload) => near.push(payload));
  const sent = [undefined, null, ...Array.from({ length: 100 }, (_, count) => ({ count }))];
  for (const payload of sent) here.emit("news", payload);
  await until(() => near.length >= sent.length && far.length >= sent.length);
  expect([near, far]).toEqual([sent, sent]);
});

test("a request gathers every process's replies, and is empty once the handlers are removed", async () => {
  const [asker, first, second] = [open(), open(), open()];
  const removers = [
    first.on("sum", (n: number) => n + 1),
    first.on("sum", () => undefined),
    second.on("sum", async (n: number) => n + 2),
  ];
  await Promise.all([first.ready(), second.ready(), fleet.client().psubscribe("*")]);
  expect(new Set(await asker.request("sum", 1))).toEqual(new Set([2, undefined, 3]));
  removers[0]?.();
  removers[0]?.();
  expect(await asker.request("sum", 1)).toHaveLength(2);
  for (const remove of removers) remove();
  expect(await asker.request("sum", 1)).toEqual([]);
});

test("a topic is plain text, and other names and databases do not hear it", async () => {
  const asker = open();
  const others = [open({ name: "other" }), open({}, 1)];
  for (const other of others) other.on("a.b", () => "wrong");
  await Promise.all(others.map((other) => other.ready()));
  asker.on("a.*", () => "star");
  expect([await asker.request("a.b"), await asker.request("a.*")]).toEqual([[], ["star"]]);
});

test("a request rejects at its deadline, and when a handler fails, with a ToolError's text alone", async () => {
  const errors: unknown[] = [];
  const [asker, other] = [open(), open({ timeout: 500, onError: (error) => errors.push(error) })];
  other.on("slow", () => gate().opened);
  other.on("broken", () => Promise.reject(new Error("password")));
  other.on("refused", () => Promise.reject(new ToolError("Not today.")));
  await Promise.all([other.ready(), asker.ready()]);
  await expect(asker.request("slow", 1, { timeout: 500 })).rejects.toThrow(
    "timed out after 500 ms: 0 of 1 processes had replied",
  );
  await expect(asker.request("broken")).rejects.toThrow(/^A handler of the request on "broken" failed.$/);
  await expect(asker.request("refused")).rejects.toEqual(new ToolError("Not today."));
  expect(errors[0]).toMatchObject({ message: "password" });
});

test("what timed out while Redis was down is never delivered, and handlers hear again once it is back", async () => {
  const errors: unknown[] = [];
  const heard: unknown[] = [];
  const bus = open({ timeout: 300, onError: (error) => errors.push(error) });
  bus.on("news", (payload) => heard.push(payload));
  await bus.ready();
  await fleet.redis.halt();
  bus.emit("news", "dropped");
  const failure: unknown = await bus.request("news", "late").catch((error: unknown) => error);
  await fleet.redis.start();
  expect(failure).toMatchObject({
    name: "TimeoutError",
    message: expect.stringContaining("Redis could not be reached"),
  });
  expect(await bus.request("news", "fresh", { timeout: 30_000 })).toEqual([1]);
  expect([heard, errors.length]).toEqual([["fresh"], 1]);
});

test("what is emitted in any turn of the event loop around Redis's death is not delivered after its timeout", async () => {
  const late: unknown[] = [];
  let isBack = false;
  const bus = open({ timeout: 100 });
  bus.on("news", (payload) => isBack && payload !== "fresh" && late.push(payload));
  await bus.ready();
  const halting = fleet.redis.halt();
  for (const until = Date.now() + 100; Date.now() < until; await new Promise(setImmediate)) bus.emit("news", "stale");
  await halting;
  await bus.request("news", "stale", { timeout: 300 }).catch(() => {});
  isBack = true;
  await fleet.redis.start();
  await bus.request("news", "fresh", { timeout: 30_000 });
  expect(late).toEqual([]);
});

test("close sends what was emitted, and a closed bus says so", async () => {
  const [sender, listener] = [open(), open()];
  const heard = gate();
  listener.on("bye", () => heard.open());
  await listener.ready();
  sender.emit("bye");
  await sender.close();
  await heard.opened;
  expect(() => sender.emit("bye")).toThrow(SetupError);
});

test("a tool on a worker asks the caller's process over the bus", async () => {
  const inject = { bus: runtime.bus.required() };
  const asks = tool({
    name: "asks",
    description: "Asks.",
    effect: "read",
    inject,
    execute: (_input, { bus }) => bus.request("rate", "EUR"),
  });
  const box = toolbox([asks], { bus: open() });
  fleet.worker(box);
  const here = open();
  here.on("rate", (currency: string) => `${currency} 1.1`);
  await here.ready();
  expect(await fleet.tools(box)[0]?.invoke({})).toEqual(["EUR 1.1"]);
});
