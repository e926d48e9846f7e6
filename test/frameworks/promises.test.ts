import { fromContext, runtime, tool, toolbox, ToolError, type ToolEvent, type ToolOptions } from "toolhaft";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import type { Seen } from "../support/framework-models.js";
import { type Resume, STACKS } from "./stacks.js";

const alice = { user: "alice-7f3a" };
const bob = { user: "bob-91c2" };
const SECRET = "hunter2";
const ORDER = '{"order":"17","amount":80}';

type Input = { order: string; amount: number };
type Injected = { user: string; callId: string | undefined; signal: AbortSignal };
type Behaviour = ToolOptions<Input> & { execute?: (input: Input, injected: Injected) => unknown };

describe.each(Object.entries(STACKS))("%s", (framework, stack) => {
  // MCP does not carry the id that the model gave a call.
  const callId: unknown = framework === "MCP" ? expect.any(String) : "call_1";

  function shop({ execute = () => "Refunded.", ...options }: Behaviour = {}) {
    const runs: (Input & Omit<Injected, "signal">)[] = [];
    const seen: Seen[] = [];
    const requests: unknown[] = [];
    const events: ToolEvent[] = [];
    const refund = tool({
      ...options,
      name: "refund",
      description: "Refund an order.",
      input: z.object({ order: z.string(), amount: z.number() }),
      inject: { user: fromContext<string>(), callId: runtime.callId, signal: runtime.signal },
      execute(input, injected) {
        runs.push({ ...input, user: injected.user, callId: injected.callId });
        return execute(input, injected);
      },
    });
    const settle = tool({
      name: "settle",
      description: "Settle a complaint.",
      effect: "idempotent",
      approval: true,
      inject: { tools: runtime.tools.required() },
      execute: (_input, { tools }) => tools.call(refund, { order: "17", amount: 80 }),
    });
    const box = toolbox([refund, settle], { actor: ({ user }) => user, onEvent: (event) => events.push(event) });
    function send(text: string, more: { name?: string; cutOff?: boolean; signal?: AbortSignal } = {}) {
      const calls = [{ id: "call_1", name: more.name ?? "refund", text }];
      const listeners = {
        onResults: (results: Seen[]) => seen.push(...results),
        onRequest: requests.push.bind(requests),
      };
      return stack(box, { calls, cutOff: more.cutOff, ...listeners }, alice, more.signal);
    }
    async function pause(name?: string): Promise<Resume> {
      const resume = await send(name ? "{}" : ORDER, { name });
      expect(resume).toBeDefined();
      return resume as Resume;
    }
    return { runs, seen, requests, events, send, pause };
  }

  function expectError(seen: Seen[], text: RegExp): void {
    expect(seen.map((result) => result.text)).toEqual([expect.stringMatching(text)]);
    expect(seen[0]?.isError).not.toBe(false);
  }

  test("the tool gets the host's context and the model's call id, and the model sees no context", async () => {
    const { runs, seen, requests, events, send } = shop();
    await send(ORDER);
    expect(runs).toEqual([{ order: "17", amount: 80, user: alice.user, callId }]);
    expect(seen).toMatchObject([{ text: "Refunded." }]);
    expect(JSON.stringify(requests)).not.toContain(alice.user);
    expect(events.map(({ type }) => type)).toEqual(["call_start", "call_end"]);
  });

  test("the model cannot set the context", async () => {
    const { runs, seen, send } = shop();
    await send('{"order":"17","amount":80,"user":"mallory"}');
    expect(runs).toEqual([]);
    expectError(seen, /user/);
  });

  test("arguments that the framework's validation would refuse are repaired", async () => {
    const { runs, send } = shop();
    await send('{"order":17,"amount":"80"}');
    expect(runs).toMatchObject([{ order: "17", amount: 80 }]);
  });

  test("arguments beyond repair are explained by path, and nobody is asked to approve them", async () => {
    const { runs, seen, send } = shop({ approval: true });
    expect(await send('{"order":"17","amount":"plenty"}')).toBeUndefined();
    expect(runs).toEqual([]);
    expectError(seen, /amount/);
  });

  test("a 64-bit id arrives whole or not at all", async () => {
    const { runs, seen, send } = shop();
    await send('{"order":9007199254740993,"amount":1}');
    if (runs.length > 0) expect(runs).toMatchObject([{ order: "9007199254740993" }]);
    else expectError(seen, /order/);
  });

  test.each([
    ["text that ends early", '{"order":"17","amount":8', false],
    ["text that ends early in a reply that was cut off", '{"order":"17","amount":8', true],
    ["whole text in a reply that was cut off", ORDER, true],
  ])("%s never runs", async (_case, text, cutOff) => {
    const { runs, send } = shop();
    await send(text, { cutOff });
    expect(runs).toEqual([]);
  });

  test.each([true, false])("an unexpected error's text stays home with handleUnexpectedError: %s", async (policy) => {
    const execute = (): never => {
      throw new Error(`Cannot connect with password ${SECRET}`);
    };
    const { runs, requests, send } = shop({ execute, handleUnexpectedError: policy });
    const thrown = await send(ORDER).catch(String);
    expect(runs).toHaveLength(1);
    expect(JSON.stringify([requests, thrown])).toMatch(/may have taken effect|The server failed/);
    expect(JSON.stringify([requests, thrown])).not.toContain(SECRET);
  });

  test("a ToolError reaches the model word for word, as an error", async () => {
    const { seen, send } = shop({ execute: () => Promise.reject(new ToolError("No such order.")) });
    await send(ORDER);
    expectError(seen, /^No such order\.$/);
  });

  test("a timeout holds though the tool ignores its signal", async () => {
    const { seen, send } = shop({ timeout: 20, execute: () => new Promise(() => {}) });
    await send(ORDER);
    expectError(seen, /timed out after 20 ms.*may have taken effect/);
  });

  test("cancelling the run aborts the tool's signal", async () => {
    const controller = new AbortController();
    let hear: () => void;
    const heard = new Promise<void>((resolve) => (hear = resolve));
    function execute(_input: Input, { signal }: Injected): Promise<void> {
      signal.addEventListener("abort", hear);
      controller.abort();
      return heard;
    }
    await shop({ execute })
      .send(ORDER, { signal: controller.signal })
      .catch(() => {});
    await expect(heard).resolves.toBeInstanceOf(Event);
  });

  test("the model sees what toModel makes, within the budget, and not the artifact", async () => {
    const { seen, requests, send } = shop({
      execute: () => ({ card: SECRET }),
      toModel: () => "x".repeat(99),
      maxOutput: 9,
    });
    await send(ORDER);
    expect(seen).toMatchObject([{ text: expect.stringMatching(/^x{9}\n\[Truncated/) }]);
    expect(JSON.stringify(requests)).not.toContain(SECRET);
  });

  test("a rule asks only for the calls that it names", async () => {
    const { runs, send } = shop({ approval: ({ amount }) => amount > 50 });
    expect(await send('{"order":"17","amount":5}')).toBeUndefined();
    expect(await send('{"order":"17","amount":"80"}')).toBeDefined();
    expect(runs).toMatchObject([{ amount: 5 }]);
  });

  test("a call approved twice runs once, and both resumes get its result", async () => {
    const { runs, seen, pause } = shop({ approval: true });
    const resume = await pause();
    expect(runs).toEqual([]);
    await resume(true, alice);
    await resume(true, alice);
    expect(runs).toHaveLength(1);
    expect(seen.map(({ text }) => text)).toEqual(["Refunded.", "Refunded."]);
  });

  test("racing resumes run the call once", async () => {
    const { runs, pause } = shop({ approval: true });
    const resume = await pause();
    await Promise.all([resume(true, alice), resume(true, alice), resume(true, alice)]);
    expect(runs).toHaveLength(1);
  });

  test("two conversations with the same call id and arguments each run", async () => {
    const { runs, pause } = shop({ approval: true });
    for (const resume of [await pause(), await pause()]) await resume(true, alice);
    expect(runs).toHaveLength(2);
  });

  test("a denied call does not run", async () => {
    const { runs, seen, pause } = shop({ approval: true });
    await (
      await pause()
    )(false, alice);
    expect(runs).toEqual([]);
    expectError(seen, /denied|not approved/);
  });

  test("another actor can neither run an approved call again nor read its result", async () => {
    const { runs, seen, pause } = shop({ approval: true });
    const resume = await pause();
    await resume(true, alice);
    await resume(true, bob).catch(() => {});
    expect(runs).toMatchObject([{ user: alice.user }]);
    expect(seen.filter(({ text }) => text === "Refunded.")).toHaveLength(1);
  });

  test("approving a call does not approve its sibling", async () => {
    const { runs, events, pause } = shop({ approval: true });
    await (
      await pause("settle")
    )(true, alice);
    expect(events).toContainEqual(expect.objectContaining({ type: "call_start", name: "refund" }));
    expect(runs).toEqual([]);
  });
});
