// Run with: npx jiti examples/langchain/main.ts
import { Command, MemorySaver } from "@langchain/langgraph";
import { createAgent, FakeToolCallingModel, type ToolRuntime } from "langchain";
import { toLangChain } from "toolhaft/langchain";
import { z } from "zod";
import { box, refunds } from "../frameworks/refund.js";

// Stands in for a provider's model. It asks for a refund, with a quoted number.
const call = { id: "call_1", name: "refund", args: { order: "17", amount: "80" } };
const model = new FakeToolCallingModel({ toolCalls: [[call], [], []] });

const contextSchema = z.object({ user: z.string() });
const tools = toLangChain(box, { context: (runtime: ToolRuntime<unknown, typeof contextSchema>) => runtime.context });
const agent = createAgent({ model, tools, contextSchema, checkpointer: new MemorySaver() });

const config = { configurable: { thread_id: "thread-1" }, context: { user: "alice" } };
const paused = await agent.invoke({ messages: [{ role: "user", content: "Refund order 17." }] }, config);
const resume: Record<string, unknown> = {};
for (const { id, value } of paused.__interrupt__ ?? []) {
  console.log("Approve?", JSON.stringify((value as typeof call).args));
  resume[id as string] = { type: "approve" };
}

// A double click sends the approval twice.
const approve = (): Promise<unknown> => agent.invoke(new Command({ resume }), config);
await Promise.all([approve(), approve()]);
console.log(refunds);
