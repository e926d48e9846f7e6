// One process of the support run in support-run.test.ts: node support-desk.ts FOLDER start|finish
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { agent, bus, fromContext, retrieverTool, runtime, tool, toolbox } from "toolhaft";
import { sqliteStore } from "toolhaft/sqlite";
import { scriptedModel } from "toolhaft/testing";
import { z } from "zod";

const [folder = "", role] = process.argv.slice(2);
const note = (line: string): string => (appendFileSync(join(folder, "ledger"), `${line}\n`), line);
const user = fromContext<string>();
const input = z.object({ orderId: z.string() });

const policies = bus();
policies.on<string>("recall", (query) => note(`policy on ${query}`));

const box = toolbox(
  [
    tool({
      name: "lookup_order",
      description: "Look an order up.",
      effect: "read",
      input,
      inject: { run: runtime.run.required() },
      execute: ({ orderId }, { run }) => note(`order ${(run.state.order = orderId)}`),
    }),
    retrieverTool((query, { bus }) => bus.request<string>("recall", query), {
      name: "recall",
      description: "Recall a policy.",
      inject: { bus: runtime.bus.required() },
    }),
    tool({
      name: "refund",
      description: "Refund an order.",
      input,
      inject: { user },
      approval: true,
      execute: ({ orderId }, { user }) => note(`refund of ${orderId} to ${user}`),
    }),
  ],
  { actor: ({ user }) => user, bus: policies, store: sqliteStore(join(folder, "calls.db")) },
);

const options = { context: { user: "ann" } };
if (role === "start") {
  const calls = [
    { name: "lookup_order", arguments: { orderId: "17" } },
    { name: "recall", arguments: { query: "damage" } },
    { name: "refund", arguments: { orderId: "17" } },
  ];
  const model = scriptedModel(calls.map((call) => ({ calls: [call] })));
  note((await agent({ model, tools: box }).run("Order 17 arrived broken.", { ...options, id: "ticket-1" })).status);
  process.kill(process.pid, "SIGKILL");
} else {
  for (const { id } of await box.approvals()) await box.decide(id, { approved: true, by: "supervisor-4" });
  const model = scriptedModel(["Refunded."]);
  const { status, text, state, messages } = await agent({ model, tools: box }).resume("ticket-1", options);
  console.log(JSON.stringify({ status, text, state, messages: messages.length, requests: model.requests.length }));
}
