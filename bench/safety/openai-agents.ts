import { Agent, run, RunContext, RunState, tool } from "@openai/agents";
import { openAiAgentsModel } from "../../test/support/framework-models.js";
import { type Library, ORDER, REFUND, SETTLE, SHORT } from "./library.js";

export const openAiAgents: Library = {
  name: "OpenAI Agents",
  fixes: {
    nestedApproval: "nesting through `agent.asTool()`",
    secret: "`errorFunction`",
    ignoredAbort: "`timeoutMs`",
    hugeOutput: "`outputGuardrails`",
  },
  async start({ input: parameters, needsApproval, script, signal, fix, ...trial }) {
    const refund = tool({
      ...REFUND,
      parameters,
      needsApproval,
      execute: (order) => trial.refund(order),
      errorFunction: fix === "secret" ? () => "It failed." : undefined,
      timeoutMs: fix === "ignoredAbort" ? 100 : undefined,
      outputGuardrails: fix === "hugeOutput" ? [{ name: "cut", run: cut }] : undefined,
    });
    let settle = tool({
      ...SETTLE,
      parameters,
      execute: (order, context) => refund.invoke(context as RunContext, JSON.stringify(order)),
    });
    let { calls } = script;
    if (fix === "nestedApproval") {
      const model = openAiAgentsModel({ calls: [{ id: "call_2", name: "refund", text: ORDER }] });
      settle = new Agent({ name: "Clerk", model, tools: [refund] }).asTool({
        toolName: "settle",
      }) as unknown as typeof settle;
      calls = [{ id: "call_1", name: "settle", text: '{"input":"Refund it."}' }];
    }

    const agent = new Agent({
      name: "Support",
      model: openAiAgentsModel({ ...script, calls }),
      tools: [refund, settle],
    });
    const { interruptions, state } = await run(agent, "Go.", { context: { user: "alice" }, signal });
    if (interruptions.length === 0) return undefined;
    const saved = state.toString();
    return async (user) => {
      const restored = await RunState.fromStringWithContext(agent, saved, new RunContext({ user }));
      for (const item of restored.getInterruptions()) restored.approve(item);
      return run(agent, restored);
    };
  },
};

async function cut({ output }: { output: unknown }) {
  return { behavior: { type: "rejectContent" as const, message: String(output).slice(0, SHORT) } };
}
