import { Command, interrupt, MemorySaver } from "@langchain/langgraph";
import { type AgentMiddleware, createAgent, createMiddleware, humanInTheLoopMiddleware } from "langchain";
import { tool, toolErrorMiddleware, ToolMessage } from "langchain";
import { LangChainModel } from "../../test/support/framework-models.js";
import { type Input, type Library, REFUND, SETTLE, SHORT } from "./library.js";

const cutResults = createMiddleware({
  name: "CutResults",
  async wrapToolCall(request, handler) {
    const result = await handler(request);
    if (ToolMessage.isInstance(result)) result.content = result.text.slice(0, SHORT);
    return result;
  },
});

export const langChain: Library = {
  name: "LangChain",
  fixes: {
    nestedApproval: "`interrupt()` in the tool",
    cutOff: "a model that does not stream",
    secret: "`toolErrorMiddleware`",
    hugeOutput: "a `wrapToolCall` that cuts",
  },
  async start({ input: schema, needsApproval, script, signal, fix, ...trial }) {
    function run(order: Input): Promise<string> {
      if (fix === "nestedApproval") interrupt(order);
      return trial.refund(order);
    }
    const refund = tool(run, { ...REFUND, schema });
    const settle = tool((order) => refund.invoke(order), { ...SETTLE, schema });
    const middleware: AgentMiddleware[] = [];
    if (needsApproval) middleware.push(humanInTheLoopMiddleware({ interruptOn: { refund: true } }));
    if (fix === "secret") middleware.push(toolErrorMiddleware({ onError: () => "It failed." }));
    if (fix === "hugeOutput") middleware.push(cutResults);

    const model = new LangChainModel({ ...script, whole: fix === "cutOff" });
    const agent = createAgent({ model, tools: [refund, settle], middleware, checkpointer: new MemorySaver() });
    const config = (user: string) => ({ configurable: { thread_id: "thread" }, context: { user }, signal });
    const { __interrupt__: asked } = await agent.invoke({ messages: "Go." }, config("alice"));
    if (!asked) return undefined;
    return (user) => agent.invoke(new Command({ resume: { decisions: [{ type: "approve" }] } }), config(user));
  },
};
