import { Client } from "@modelcontextprotocol/client";
import { InMemoryTransport, McpServer } from "@modelcontextprotocol/server";
import { Agent, RunContext, Runner, tool as openAiTool } from "@openai/agents";
import { generateText, stepCountIs, tool as aiSdkTool } from "ai";
import { createAgent, tool as langChainTool, type ToolRuntime } from "langchain";
import { agent, fromContext, textOf, tool, toolbox } from "toolhaft";
import { z } from "zod";
import { aiSdkModel, LangChainModel, openAiAgentsModel } from "../../test/support/framework-models.js";
import { Agent as MastraAgent, createTool, RequestContext } from "../peers/mastra.js";
import { toolhaftModel } from "../safety/toolhaft.js";
import { CONTEXT as context, type Entrant, input, refund as run, REFUND, TEXT as text } from "./entrant.js";

const { user } = context;
const options = { context };
const { name, description } = REFUND;
const contextSchema = z.object({ user: z.string() });

export function floor(): Entrant {
  const call = async (): Promise<string> => JSON.stringify(await run(input.parse(JSON.parse(text)), user));
  return { name: "Floor", route: "parse, validate, await, stringify", call };
}

export function toolhaft(): Entrant {
  const own = tool({
    name,
    description,
    input,
    inject: { user: fromContext<string>() },
    execute: (order, { user }) => run(order, user),
  });
  const box = toolbox([own], { actor: ({ user }) => user });
  return {
    name: "Toolhaft",
    route: "`box.execute`",
    call: async () => textOf(await box.execute({ id: "call_1", name, arguments: text }, options)),
    agent(script) {
      const support = agent({ model: toolhaftModel(script), tools: box });
      return () => support.run("Go.", options);
    },
  };
}

export function aiSdk(): Entrant {
  const own = aiSdkTool({
    description,
    inputSchema: input,
    contextSchema,
    execute: (order, { context }) => run(order, context.user),
  });
  const settings = { tools: { refund: own }, toolsContext: { refund: options.context }, prompt: "Go." };
  const once = { ...settings, model: aiSdkModel({ calls: [{ id: "call_1", name, text }] }) };
  return {
    name: "AI SDK",
    route: "`generateText`, one step: it has no bare call that validates",
    call: async () => JSON.stringify((await generateText(once)).toolResults[0]?.output),
    agent(script) {
      const looping = { ...settings, model: aiSdkModel(script), stopWhen: stepCountIs(2) };
      return () => generateText(looping);
    },
  };
}

export function langChain(): Entrant {
  const execute = (order: z.infer<typeof input>, { context }: ToolRuntime<unknown, { user: string }>) =>
    run(order, context.user);
  const own = langChainTool(execute, { name, description, schema: input });
  return {
    name: "LangChain",
    route: "`tool.invoke`",
    async call() {
      const args = JSON.parse(text) as Record<string, unknown>;
      return ((await own.invoke({ type: "tool_call", id: "call_1", name, args }, options)) as { content: unknown })
        .content;
    },
    agent(script) {
      const support = createAgent({
        model: new LangChainModel({ ...script, whole: true }),
        tools: [own],
        contextSchema,
      });
      return () => support.invoke({ messages: "Go." }, options);
    },
  };
}

export function openAiAgents(): Entrant {
  const execute = (order: z.infer<typeof input>, given?: RunContext<{ user: string }>) =>
    run(order, given?.context.user);
  const own = openAiTool({ name, description, parameters: input, execute });
  const runContext = new RunContext(options.context);
  const runner = new Runner({ tracingDisabled: true });
  return {
    name: "OpenAI Agents",
    route: "`tool.invoke`",
    call: async () => JSON.stringify(await own.invoke(runContext, text)),
    agent(script) {
      const support = new Agent<{ user: string }>({ name: "Support", model: openAiAgentsModel(script), tools: [own] });
      return () => runner.run(support, "Go.", options);
    },
  };
}

export function mastra(): Entrant {
  const own = createTool({
    id: name,
    description,
    inputSchema: input,
    execute: (order, { requestContext }) => run(order, requestContext.get("user")),
  });
  const given = { requestContext: new RequestContext([["user", user]]) };
  return {
    name: "Mastra",
    route: "`tool.execute`",
    call: async () => JSON.stringify(await own.execute(JSON.parse(text) as z.infer<typeof input>, given)),
    agent(script) {
      const settings = { id: "support", name: "Support", instructions: "Help.", tools: { refund: own } };
      const support = new MastraAgent({ ...settings, model: aiSdkModel(script) });
      return () => support.generate("Go.", given);
    },
  };
}

export async function mcpSdk(): Promise<Entrant> {
  const info = { name: "shop", version: "1.0.0" };
  const server = new McpServer(info);
  server.registerTool(name, { description, inputSchema: input }, async (order) => ({
    content: [{ type: "text", text: JSON.stringify(await run(order, user)) }],
  }));
  const client = new Client(info);
  const [near, far] = InMemoryTransport.createLinkedPair();
  await Promise.all([server.connect(far), client.connect(near)]);
  return {
    name: "MCP SDK",
    route: "`client.callTool`, in memory",
    async call() {
      const [part] = (await client.callTool({ name, arguments: JSON.parse(text) as Record<string, unknown> })).content;
      return part?.type === "text" && part.text;
    },
  };
}
