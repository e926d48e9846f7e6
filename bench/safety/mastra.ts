import { aiSdkModel } from "../../test/support/framework-models.js";
import { Agent, createTool, InMemoryStore, Mastra, RequestContext } from "../peers/mastra.js";
import { type Library, ORDER, REFUND, SETTLE, SHORT } from "./library.js";

export const mastra: Library = {
  name: "Mastra",
  fixes: { nestedApproval: "nesting through a subagent", hugeOutput: "a `toModelOutput` that cuts" },
  async start({ input: inputSchema, needsApproval, script, signal, fix, ...trial }) {
    const refund = createTool({
      id: REFUND.name,
      description: REFUND.description,
      inputSchema,
      requireApproval: needsApproval,
      execute: (order) => trial.refund(order),
      toModelOutput:
        fix === "hugeOutput" ? (output) => ({ type: "text", value: String(output).slice(0, SHORT) }) : undefined,
    });
    const settle = createTool({
      id: SETTLE.name,
      description: SETTLE.description,
      inputSchema,
      execute: (order, context) => refund.execute(order, context),
    });
    const named = (id: string) => ({ id, name: id, description: id, instructions: "Help.", tools: { refund, settle } });
    const calling = (name: string, text: string) => aiSdkModel({ calls: [{ id: name, name, text }] });
    const support = new Agent(
      fix === "nestedApproval"
        ? {
            ...named("support"),
            model: calling("agent-clerk", '{"prompt":"Refund it."}'),
            agents: { clerk: new Agent({ ...named("clerk"), model: calling("refund", ORDER) }) },
          }
        : { ...named("support"), model: aiSdkModel(script) },
    );

    const agent = new Mastra({ agents: { support }, storage: new InMemoryStore(), logger: false }).getAgent("support");
    const as = (user: string) => ({ requestContext: new RequestContext([["user", user]]), abortSignal: signal });
    const { finishReason, runId } = await agent.generate("Go.", as("alice"));
    return finishReason === "suspended" ? (user) => agent.approveToolCallGenerate({ runId, ...as(user) }) : undefined;
  },
};
