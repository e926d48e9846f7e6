// Run with: npx jiti examples/openai-agents/main.ts
import { Agent, run, RunState, setTracingDisabled } from "@openai/agents";
import { assistantMessage, functionCall, ScriptedModel } from "@openai/agents/testing";
import { toOpenAIAgents } from "toolhaft/openai-agents";
import { box, refunds } from "../frameworks/refund.js";

setTracingDisabled(true);

// Stands in for a provider's model. It asks for a refund, with a quoted number.
const call = functionCall("refund", '{"order":"17","amount":"80"}', { callId: "call_1" });
const model = new ScriptedModel([[call], [assistantMessage("Done.")], [assistantMessage("Done.")]]);

const agent = new Agent({ name: "Support", model, tools: toOpenAIAgents(box) });
const paused = await run(agent, "Refund order 17.", { context: { user: "alice" } });
for (const item of paused.interruptions) console.log("Approve?", item.arguments);
const saved = paused.state.toString();

async function approve(): Promise<void> {
  const state = await RunState.fromString(agent, saved);
  for (const item of state.getInterruptions()) state.approve(item);
  await run(agent, state);
}

// A double click sends the approval twice.
await Promise.all([approve(), approve()]);
console.log(refunds);
