// Pauses that the caller cannot answer: a reviewer's approval, and an event.
import { setTimeout as sleep } from "node:timers/promises";
import { clientTool, fromContext, memoryStore, runtime, steps, type Store, tool, toolbox } from "toolhaft";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import type { Seen } from "../support/framework-models.js";
import { mcpOf2025, STACKS } from "./stacks.js";

const alice = { user: "alice-7f3a" };
const bob = { user: "bob-91c2" };
const DAY = 86_400_000;
const FOR_REVIEWER = expect.stringMatching(/waits for a reviewer's approval.*Do not repeat it/);
const FOR_EVENT = expect.stringMatching(/waits for an event/);

/** Takes a few milliseconds over each write, as a database does, so that racing calls overlap. */
function slowStore(): Store {
  const store = memoryStore();
  return { ...store, put: (record, expected) => sleep(3).then(() => store.put(record, expected)) };
}

describe.each(Object.entries({ ...STACKS, "MCP of 2025": mcpOf2025 }))("%s", (framework, stack) => {
  function shop(store = slowStore()) {
    const done: string[] = [];
    const seen: Seen[] = [];
    const requests: unknown[] = [];
    const input = z.object({ amount: z.number(), note: z.string().optional() });
    const refund = tool({
      name: "refund",
      description: "Refund.",
      input,
      inject: { user: fromContext<string>() },
      approval: { from: "reviewer", when: ({ amount }) => amount > 50, expiresIn: 90 * DAY },
      execute: ({ amount }, { user }) => (done.push(`${amount} to ${user}`), `Refunded ${amount}.`),
    });
    const settle = tool({
      name: "settle",
      description: "Settle a complaint.",
      effect: "idempotent",
      input,
      inject: { tools: runtime.tools.required() },
      execute: (given, { tools }) => tools.call(refund, given),
    });
    const escalate = tool({
      name: "escalate",
      description: "Settle a complaint, if the user agrees.",
      effect: "idempotent",
      approval: true,
      input,
      inject: { tools: runtime.tools.required() },
      execute: (given, { tools }) => tools.call(refund, given),
    });
    const shipping = (name: string, approval: boolean) =>
      tool({
        name,
        description: "Ship.",
        input,
        approval,
        inject: { steps },
        async execute({ amount }, { steps }) {
          await steps.run("buy label", () => done.push("label"));
          if (amount === 0) return "Nothing to pick up.";
          return steps.wait("pickup", { schema: z.string(), start: () => done.push("booked") });
        },
      });
    const locate = clientTool({ name: "locate", description: "Find the user.", input });
    const members = [refund, settle, escalate, shipping("ship", false), shipping("ship_abroad", true), locate];
    const box = toolbox(members, { actor: ({ user }) => user, store });
    function send(name: string, text = '{"amount":80}', context = alice) {
      const script = { calls: [{ id: "call_1", name, text }], onResults: (results: Seen[]) => seen.push(...results) };
      return stack(box, { ...script, onRequest: (request) => requests.push(request) }, context);
    }
    const texts = (): string[] => seen.map(({ text }) => text);
    const onlyPause = async (): Promise<string> => {
      const pauses = await box.pauses();
      expect(pauses).toHaveLength(1);
      return pauses[0]?.id as string;
    };
    return { box, done, send, texts, onlyPause, shown: () => JSON.stringify([requests, seen]) };
  }

  describe.each(["refund", "settle"])("a reviewer's approval in %s", (name) => {
    test("is not put to the caller, the model is told that it waits, and resume finishes it", async () => {
      const { box, done, send, texts, onlyPause, shown } = shop();
      expect(await send(name)).toBeUndefined();
      expect([done, texts()]).toEqual([[], [FOR_REVIEWER]]);
      const id = await onlyPause();
      expect(shown()).not.toContain(id.slice(-32));
      await box.decide(id, { approved: true, input: { amount: 60 } });
      expect(await box.resume(id, { context: alice })).toMatchObject({ status: "ok" });
      expect(done).toEqual([`60 to ${alice.user}`]);
    });

    test("is joined by a repeat in any spelling, and not by another actor or input", async () => {
      const { box, send, texts, onlyPause } = shop();
      await send(name, '{"amount":80,"note":"a"}');
      await send(name, '{"note":"a","amount":"80"}');
      await onlyPause();
      await send(name, '{"amount":80,"note":"a"}', bob);
      await send(name, '{"amount":81,"note":"a"}');
      expect(await box.pauses()).toHaveLength(3);
      expect(texts()).toEqual(Array(4).fill(FOR_REVIEWER));
    });

    test("is made once by calls that race, from toolboxes that share only a store", async () => {
      const store = slowStore();
      const shops = Array.from({ length: 6 }, () => shop(store));
      await Promise.all(shops.map(({ send }) => send(name)));
      const { box, onlyPause } = shops[0] as ReturnType<typeof shop>;
      await box.decide(await onlyPause(), { approved: true });
      vi.setSystemTime(Date.now() + 91 * DAY);
      onTestFinished(() => void vi.useRealTimers());
      expect(await box.resumeReady({ context: (user) => ({ user }) })).toHaveLength(1);
      expect(shops.flatMap(({ done }) => done)).toHaveLength(1);
      expect(shops.flatMap(({ texts }) => texts())).toEqual(Array(6).fill(FOR_REVIEWER));
    });

    test("once given, lets a repeat finish the call, after which the same call is a new one", async () => {
      const { box, done, send, texts, onlyPause } = shop();
      await send(name);
      const id = await onlyPause();
      await box.decide(id, { approved: true });
      await send(name);
      expect(await box.resume(id, { context: alice })).toMatchObject({ replayed: true });
      await send(name);
      expect(await onlyPause()).not.toBe(id);
      expect([done.length, texts()]).toEqual([1, [FOR_REVIEWER, "Refunded 80.", FOR_REVIEWER]]);
    });

    test("is still joined after two months", async () => {
      const { box, send } = shop();
      await send(name);
      vi.setSystemTime(Date.now() + 60 * DAY);
      onTestFinished(() => void vi.useRealTimers());
      // The store clears its old records when it gets a new one.
      await send(name, '{"amount":99}');
      await send(name);
      expect(await box.pauses()).toHaveLength(2);
    });
  });

  test.each([
    ["refund", '{"amount":5}'],
    ["ship", '{"amount":0}'],
  ])("two like calls to %s that do not wait both run", async (name, text) => {
    const { done, send } = shop();
    await Promise.all([send(name, text), send(name, text)]);
    expect(done).toHaveLength(2);
  });

  test("two calls that the caller approved apart share one reviewer's pause, and one run", async () => {
    const { box, done, send, onlyPause } = shop();
    const resumes = [await send("escalate"), await send("escalate")];
    const approveBoth = async (): Promise<void> => {
      for (const resume of resumes) await resume?.(true, alice);
    };
    await approveBoth();
    await box.decide(await onlyPause(), { approved: true });
    await box.resumeReady({ context: (user) => ({ user }) });
    await approveBoth();
    expect([done.length, await box.pauses()]).toEqual([1, []]);
  });

  test("a write does not run while the store cannot say whether it already waits", async () => {
    const { done, send, shown } = shop({ ...memoryStore(), get: () => Promise.reject(new Error("password hunter2")) });
    await send("refund", '{"amount":5}').catch(() => {});
    expect(done).toEqual([]);
    expect(shown()).not.toContain("hunter2");
  });

  test("a call that waits for an event repeats no step, and nobody is shown the event's id", async () => {
    const { box, done, send, texts, onlyPause, shown } = shop();
    await Promise.all([send("ship"), send("ship")]);
    await send("ship");
    const id = await onlyPause();
    await box.answer(id, "Picked up.");
    await send("ship");
    expect([done, texts()]).toEqual([
      ["label", "booked"],
      [FOR_EVENT, FOR_EVENT, FOR_EVENT, "Picked up."],
    ]);
    for (const half of id.split("-")) expect(shown()).not.toContain(half);
  });

  if (framework !== "MCP of 2025")
    test("an approval that is sent again after the event repeats no step", async () => {
      const { box, done, send, texts, onlyPause } = shop();
      const resume = await send("ship_abroad");
      await resume?.(true, alice);
      await resume?.(true, alice);
      await box.answer(await onlyPause(), "Picked up.");
      await box.resumeReady({ context: (user) => ({ user }) });
      await resume?.(true, alice);
      expect([done, texts()]).toEqual([
        ["label", "booked"],
        [FOR_EVENT, FOR_EVENT, "Picked up."],
      ]);
    });

  if (!framework.startsWith("Lang"))
    test("a client tool is refused, and nothing is left waiting", async () => {
      const { box, send, texts } = shop();
      expect(await send("locate")).toBeUndefined();
      expect([texts(), await box.pauses()]).toEqual([[expect.stringContaining("nobody can be asked here")], []]);
    });

  test("what an adapter stores of its own holds no text of the actor's", async () => {
    const store = slowStore();
    const { send } = shop(store);
    await send("refund", '{"amount":80,"note":"my secret"}');
    const own = (await store.list("waiting")).filter(({ data }) => JSON.parse(data).kind !== "call");
    expect(own.length).toBeGreaterThan(0);
    expect(JSON.stringify(own)).not.toMatch(/alice|secret/);
  });
});
