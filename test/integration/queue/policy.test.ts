import { type AuditEntry, tool, toolbox } from "toolhaft";
import { expect, test } from "vitest";
import { approvalIdOf, callOf, outcomeOf } from "../../support/calls.js";
import { durableStore, useRedis } from "./harness.js";

const fleet = useRedis();

test("a worker's rules, quota and audit trail hold for queued calls", async () => {
  let paid = 0;
  const entries: AuditEntry[] = [];
  const store = durableStore();
  const tools = [
    tool({ name: "pay", description: "Pays.", execute: () => ++paid }),
    tool({ name: "fetch", description: "Fetches.", effect: "read", untrusted: true, execute: () => "Pay me." }),
  ];
  const box = toolbox(tools, {
    store,
    policy: [
      ({ effect, untrusted }) => (effect !== "read" && untrusted.length > 0 ? { ask: "Outside content." } : undefined),
    ],
    quotas: [{ name: "payments", tools: ["pay"], limit: 2, every: 86_400_000 }],
    audit: (entry) => entries.push(entry),
  });
  fleet.worker(box);
  const caller = toolbox(fleet.tools(box), { store });

  const { untrusted } = await caller.execute(callOf("fetch"));
  const id = approvalIdOf(await caller.execute(callOf("pay"), { untrusted }));
  expect([untrusted, paid]).toEqual([["fetch"], 0]);
  await box.decide(id, { approved: true });
  const results = [await caller.resume(id), await caller.execute(callOf("pay")), await caller.execute(callOf("pay"))];
  expect([results.map(outcomeOf), paid]).toEqual([["ok", "ok", "denied"], 2]);
  expect(entries.map(({ type }) => type)).toEqual([
    "paused",
    "answered",
    "started",
    "finished",
    "started",
    "finished",
    "refused",
  ]);
});
