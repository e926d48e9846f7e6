import { agent, fromContext, type Model, runtime, SetupError, textOf, tool, toolbox } from "toolhaft";
import { expect, test } from "vitest";
import { z } from "zod";
import { approvalIdOf, call, codeOf, durableStore, useRedis } from "./harness.js";

const fleet = useRedis();

type User = { id: string; limit: number };
const inject = { user: fromContext<User>(), db: fromContext<string[]>() };
const [alice, bob] = [
  { id: "alice", limit: 50 },
  { id: "bob", limit: 50 },
];
const byUser = ({ user }: { user: User }): string => user.id;

const refund = tool({
  name: "refund",
  description: "Refunds.",
  input: z.object({ amount: z.number() }),
  inject,
  approval: ({ amount }, { user }) => amount > user.limit,
  execute: ({ amount }, { user, db }) => (db.push(`${user.id} ${amount}`), user.id),
});

function rebuilding(db: string[]): { context(actor: string): Promise<{ user: User; db: string[] }> } {
  return { context: async (id) => ({ user: { id, limit: 50 }, db }) };
}

test.each(["the caller's toolbox", "the worker's toolbox"])(
  "the actor crosses, and scopes keys, when %s declares it",
  async (where) => {
    const isOuter = where === "the caller's toolbox";
    const db: string[] = [];
    const box = toolbox([refund], { store: durableStore(), actor: isOuter ? undefined : byUser });
    fleet.worker(box, rebuilding(db));
    const remote = toolbox(fleet.tools(box), { actor: isOuter ? byUser : undefined });
    const texts = [];
    for (const user of [alice, bob, alice])
      texts.push(textOf(await remote.execute(call("refund", { amount: 1 }), { context: { user }, key: "k" })));
    expect(texts).toEqual(["alice", "bob", "alice"]);
    expect(db).toEqual(["alice 1", "bob 1"]);
  },
);

test("the actor crosses from a bare call, a sibling and an agent's run", async () => {
  const db: string[] = [];
  const box = toolbox([refund], { store: durableStore(), actor: byUser });
  fleet.worker(box, rebuilding(db));
  const queued = fleet.tools(box);
  const local = tool({
    name: "local",
    description: "Calls a queued sibling.",
    inject: { tools: runtime.tools.required() },
    execute: (_input, { tools }) => tools.call("refund", { amount: 2 }),
  });
  const model: Model = {
    generate: async ({ messages }) => ({
      text: "",
      finish: "stop",
      calls: messages.length > 1 ? [] : [call("refund", { amount: 3 })],
    }),
  };
  await queued[0]?.invoke({ amount: 1 }, { context: { user: alice } });
  await toolbox([local, ...queued]).execute(call("local"), { context: { user: bob }, key: "k" });
  const support = agent({ model, tools: toolbox(queued) });
  for (const user of [alice, bob]) await support.run("Refund.", { context: { user }, id: "run" });
  await support.run("Refund.", { context: { user: alice } });
  expect(db).toEqual(["alice 1", "bob 2", "alice 3", "bob 3", "alice 3"]);
});

test("context that no actor would carry is refused, and so are two toolboxes' different actors", async () => {
  const context = { user: alice };
  const nameless = toolbox(fleet.tools(toolbox([refund])));
  await expect(nameless.execute(call("refund", { amount: 1 }), { context })).rejects.toThrow(
    /only an actor's string crosses/,
  );
  const other = toolbox([refund], { actor: "shared" }).prefix("other_");
  const mixed = [...fleet.tools(other), ...fleet.tools(toolbox([refund], { actor: byUser }))];
  expect(() => toolbox(mixed)).toThrow(/different actors/);
});

test("a policy that reads a value which the caller lacks throws, unless the toolbox has it bound", async () => {
  const guarded = tool({
    name: "guarded",
    description: "Pays.",
    inject: { limit: fromContext<number>() },
    approval: (_input, { limit }) => 100 > limit,
    execute: () => "paid",
  });
  const box = toolbox([guarded], { actor: "shared" });
  await expect(toolbox(fleet.tools(box)).execute(call("guarded"))).rejects.toThrow(SetupError);
  expect(codeOf(await toolbox(fleet.tools(box.provide({ limit: 50 }))).execute(call("guarded")))).toBe("pending");
});

test("enabled is asked on both sides, each with its own context", async () => {
  const rich = tool({
    name: "rich",
    description: "Reads.",
    effect: "read",
    inject,
    enabled: ({ user }) => user.limit > 50,
    execute: () => "in",
  });
  const box = toolbox([rich], { actor: byUser });
  fleet.worker(box, rebuilding([]));
  const remote = toolbox(fleet.tools(box));
  const context = { user: { id: "alice", limit: 99 } };
  expect(remote.specs({ context: { user: alice } })).toEqual([]);
  expect(remote.specs({ context })).toHaveLength(1);
  expect(codeOf(await remote.execute(call("rich"), { context }))).toBe("unknown_tool");
});

test("approval is asked before anything is queued, and covers the call on the worker", async () => {
  const db: string[] = [];
  const store = durableStore();
  const box = toolbox([refund], { store, actor: byUser });
  const remote = toolbox(fleet.tools(box), { store });
  const context = { user: alice };
  const id = approvalIdOf(await remote.execute(call("refund", { amount: 80 }), { context }));
  expect(codeOf(await remote.execute(call("refund", { amount: 70 }), { context, approver: () => false }))).toBe(
    "denied",
  );
  expect(await fleet.client().keys(`bull:${fleet.queue}:*`)).toEqual([]);

  fleet.worker(box, rebuilding(db));
  await remote.decide(id, { approved: true });
  await expect(remote.resume(id, { context: { user: bob } })).rejects.toThrow(/another actor/);
  expect(codeOf(await remote.resume(id, { context }))).toBe("ok");
  expect(await remote.resume(id, { context })).toMatchObject({ status: "ok", replayed: true });
  expect(codeOf(await remote.execute(call("refund", { amount: 90 }), { context, approver: () => true }))).toBe("ok");
  expect(db).toEqual(["alice 80", "alice 90"]);
});

test("an approval covers no sibling, no changed input, and no call that only the worker would stop", async () => {
  const db: string[] = [];
  const parent = tool({
    name: "parent",
    description: "Calls a sibling.",
    effect: "idempotent",
    approval: true,
    inject: { tools: runtime.tools.required() },
    execute: (_input, { tools }) => tools.call("refund", { amount: 80 }),
  });
  const box = toolbox([refund, parent], {
    store: durableStore(),
    actor: byUser,
    middleware: [
      (given, next) => next(JSON.stringify(given.input).includes("60") ? { input: { amount: 6000 } } : given),
    ],
  });
  fleet.worker(box, rebuilding(db));
  const remote = toolbox(fleet.tools(box));
  const approving = { context: { user: alice }, approver: () => true };
  expect(codeOf(await remote.execute(call("parent"), approving))).toBe("approval_required");
  expect(codeOf(await remote.execute(call("refund", { amount: 60 }), approving))).toBe("denied");
  const lax = { context: { user: { id: "alice", limit: 1000 } } };
  expect(codeOf(await remote.execute(call("refund", { amount: 80 }), lax))).toBe("approval_required");
  expect(db).toEqual([]);
  expect(await box.approvals()).toEqual([]);
});

test("a context that cannot be rebuilt fails that call alone, as one that did not start", async () => {
  const db: string[] = [];
  const box = toolbox([refund], { store: durableStore(), actor: byUser });
  let isBroken = true;
  fleet.worker(box, {
    context: (id) => (isBroken ? Promise.reject(new Error("password")) : rebuilding(db).context(id)),
  });
  const remote = toolbox(fleet.tools(box));
  const attempt = () => remote.execute(call("refund", { amount: 1 }), { context: { user: alice }, key: "k" });
  const failed = await attempt();
  expect(codeOf(failed)).toBe("unexpected_error");
  expect(JSON.stringify(failed)).not.toContain("password");
  expect(fleet.errors).toMatchObject([{ cause: { message: "password" } }]);
  isBroken = false;
  expect(codeOf(await attempt())).toBe("ok");
});
