// Each framework's real loop behind one interface, so that one table of tests runs through them all.
import { Command, END, MemorySaver, MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { ToolNode, toolsCondition } from "@langchain/langgraph/prebuilt";
import type { CallToolResult, Client } from "@modelcontextprotocol/client";
import { Agent, run, RunState } from "@openai/agents";
import { generateText, type ModelMessage, stepCountIs, streamText } from "ai";
import { createAgent } from "langchain";
import { type Toolbox, toolbox } from "toolhaft";
import { repairToolCall, toAiSdk } from "toolhaft/ai-sdk";
import { toLangChain } from "toolhaft/langchain";
import { mcpTools } from "toolhaft/mcp";
import { toOpenAIAgents } from "toolhaft/openai-agents";
import {
  aiSdkModel,
  LangChainModel,
  openAiAgentsModel,
  type Script,
  type ScriptedCall,
  type Seen,
} from "../support/framework-models.js";
import { APPROVE, overMcp } from "../support/mcp.js";

export type Context = { user: string };
export type Box = Toolbox<Context>;

/** Present if the run paused. It answers every open approval, each time from the state saved at the pause. */
export type Resume = (approved: boolean, context: Context) => Promise<unknown>;

export type Stack = (box: Box, script: Script, context: Context, signal?: AbortSignal) => Promise<Resume | undefined>;

function aiSdk(streams: boolean): Stack {
  return async (box, script, firstContext, abortSignal) => {
    async function send(messages: ModelMessage[], context: Context): Promise<ModelMessage[]> {
      const tools = toAiSdk(box, { context, untrusted: script.untrusted });
      const settings = {
        model: aiSdkModel(script),
        tools,
        messages,
        repairToolCall,
        abortSignal,
        stopWhen: stepCountIs(3),
      };
      const { responseMessages } = streams ? streamText(settings) : await generateText(settings);
      return [...messages, ...(await responseMessages)];
    }
    const history = await send([{ role: "user", content: "Go." }], firstContext);
    const ids = history.flatMap(({ role, content }) =>
      role === "assistant" && typeof content !== "string"
        ? content.flatMap((part) => (part.type === "tool-approval-request" ? [part.approvalId] : []))
        : [],
    );
    if (ids.length === 0) return undefined;
    return (approved, context) => {
      const content = ids.map((approvalId) => ({ type: "tool-approval-response" as const, approvalId, approved }));
      return send([...(JSON.parse(JSON.stringify(history)) as ModelMessage[]), { role: "tool", content }], context);
    };
  };
}

export function toolNodeGraph(tools: ReturnType<typeof toLangChain>, script: Script, checkpointer = new MemorySaver()) {
  const model = new LangChainModel(script);
  return new StateGraph(MessagesAnnotation)
    .addNode("model", async ({ messages }) => ({ messages: [await model.invoke(messages)] }))
    .addNode("tools", new ToolNode(tools))
    .addEdge(START, "model")
    .addConditionalEdges("model", toolsCondition, ["tools", END])
    .addEdge("tools", "model")
    .compile({ checkpointer });
}

function langChain(usesToolNode: boolean): Stack {
  return async (box, script, firstContext, signal) => {
    const tools = toLangChain(box, {
      context: (runtime: { context: Context }) => runtime.context,
      untrusted: () => script.untrusted ?? [],
    });
    const agent = createAgent({ model: new LangChainModel(script), tools, checkpointer: new MemorySaver() });
    const graph = (usesToolNode ? toolNodeGraph(tools, script) : agent.graph) as ReturnType<typeof toolNodeGraph>;
    const thread = { configurable: { thread_id: "thread" } };
    await graph.invoke({ messages: [{ role: "user", content: "Go." }] }, { ...thread, context: firstContext, signal });
    const { tasks, config } = await graph.getState(thread);
    const ids = tasks.flatMap(({ interrupts }) => interrupts.map(({ id }) => id as string));
    if (ids.length === 0) return undefined;
    return (approved, context) => {
      const resume = Object.fromEntries(ids.map((id) => [id, { type: approved ? "approve" : "reject" }]));
      return graph.invoke(new Command({ resume }), { ...config, context });
    };
  };
}

const openAiAgents: Stack = async (box, script, firstContext, signal) => {
  const agentFor = (context: Context): Agent =>
    new Agent({
      name: "Support",
      model: openAiAgentsModel(script),
      tools: toOpenAIAgents(box, { context, untrusted: script.untrusted }),
    });
  const { interruptions, state } = await run(agentFor(firstContext), "Go.", { signal });
  if (interruptions.length === 0) return undefined;
  const saved = state.toString();
  return async (approved, context) => {
    const agent = agentFor(context);
    const restored = await RunState.fromString(agent, saved);
    for (const item of restored.getInterruptions()) restored[approved ? "approve" : "reject"](item);
    return run(agent, restored);
  };
};

/** MCP has no loop of its own. This is the official client, on the revision whose questions can be answered later. */
const mcp: Stack = async (box, { calls, cutOff, onResults, onRequest, untrusted }, firstContext, signal) => {
  const connect = (context: Context) =>
    overMcp(box, "2026-07-28", { context, untrusted, answer: () => APPROVE, onError() {} });
  const [{ id, name, text }] = calls as [ScriptedCall];
  const client = await connect(firstContext);
  onRequest?.(await client.listTools());
  // Only objects cross MCP, so it is the client's side that must stop cut-off input.
  if (cutOff || !text.endsWith("}")) {
    await toolbox(await mcpTools(client)).execute({ id, name, arguments: text, truncated: cutOff });
    return undefined;
  }
  async function send(sender: Client, more: object = {}): Promise<string | undefined> {
    const request = { name, arguments: JSON.parse(text) as Record<string, unknown>, ...more };
    const raw = await sender.callTool(request, { signal, allowInputRequired: true });
    if (typeof raw["requestState"] === "string") return raw["requestState"];
    onRequest?.(raw);
    onResults?.([seenIn(raw)]);
    return undefined;
  }
  const requestState = await send(client);
  if (requestState === undefined) return undefined;
  return async (approved, context) => {
    const approval = { action: "accept", content: { approved } };
    return send(await connect(context), { requestState, inputResponses: { approval } });
  };
};

/** A client of 2025 is asked over its connection, so there is never anything to resume. This one approves whatever it is shown. */
export const mcpOf2025: Stack = async (box, { calls, onResults, untrusted }, context) => {
  const [{ name, text }] = calls as [ScriptedCall];
  const client = await overMcp(box, "2025-11-25", { context, untrusted, answer: () => APPROVE });
  onResults?.([seenIn(await client.callTool({ name, arguments: JSON.parse(text) as Record<string, unknown> }))]);
  return undefined;
};

function seenIn(raw: CallToolResult): Seen {
  return { text: raw.content.map((part) => ("text" in part ? part.text : "")).join(), isError: raw.isError, raw };
}

export const STACKS = {
  MCP: mcp,
  "AI SDK generateText": aiSdk(false),
  "AI SDK streamText": aiSdk(true),
  "LangChain createAgent": langChain(false),
  "LangGraph ToolNode": langChain(true),
  "OpenAI Agents": openAiAgents,
};
