/** A program that uses one subpath, with the peers that the manual tells its author to install, and what it gives. */
export type PackedProgram = { name: string; peers: string[]; imports: string; body: string; gives: unknown };

export function sourceOf({ imports, body }: PackedProgram): string {
  return `import { tool, toolbox } from "toolhaft";
    ${imports}
    const input = { type: "object", properties: { n: { type: "number" } } } as const;
    const box = toolbox([
      tool({ name: "double", description: "Doubles.", effect: "idempotent", input, execute: ({ n }: { n: number }) => String(n * 2) }),
    ]);
    const call = { id: "1", name: "double", arguments: '{"n": "21"}' };
    export async function main(): Promise<unknown> { ${body} }`;
}

export const NO_PEER: PackedProgram = {
  name: "no peer",
  peers: [],
  imports: 'import { textOf } from "toolhaft";',
  body: `const [first, again] = [await box.execute(call, { key: "k" }), await box.execute(call, { key: "k" })];
    return [textOf(first), again.replayed, (await box.search("doubling")).length];`,
  gives: ["42", true, 1],
};

export const MCP_CLIENT: PackedProgram = {
  name: "an MCP client",
  peers: ["@modelcontextprotocol/client"],
  imports: `import { Client, InMemoryTransport } from "@modelcontextprotocol/client";
    import { mcpServer, mcpTools } from "toolhaft/mcp";`,
  body: `const results: Record<string, any> = {
      initialize: { protocolVersion: "2025-11-25", capabilities: { tools: {} }, serverInfo: { name: "s", version: "1" } },
      "tools/list": { tools: box.specs() },
      "tools/call": { content: [{ type: "text", text: "42" }] },
    };
    const [near, far] = InMemoryTransport.createLinkedPair();
    far.onmessage = ({ id, method }: any) => id !== undefined && far.send({ jsonrpc: "2.0", id, result: results[method] });
    const client = new Client({ name: "c", version: "1" });
    await client.connect(near);
    const value = await (await mcpTools(client))[0]?.invoke({ n: 21 });
    try { mcpServer(box); } catch (error) { return [value, String(error).split(": ").at(-1)]; }`,
  gives: ["42", "npm install @modelcontextprotocol/server"],
};

export const MCP_SERVER: PackedProgram = {
  name: "an MCP server under the SDK's own handler",
  peers: ["@modelcontextprotocol/server"],
  imports: `import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
    import { mcpServer } from "toolhaft/mcp";
    mcpServer(toolbox([]));`,
  body: `let server: McpServer | undefined;
    const _meta = {
      "io.modelcontextprotocol/protocolVersion": "2026-07-28",
      "io.modelcontextprotocol/clientCapabilities": {},
    };
    const response = await createMcpHandler(() => (server = mcpServer(box))).fetch(new Request("http://localhost/mcp", {
      method: "POST",
      headers: {
        "content-type": "application/json",
        accept: "application/json, text/event-stream",
        "mcp-protocol-version": "2026-07-28",
        "mcp-method": "tools/call",
        "mcp-name": "double",
      },
      body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "double", arguments: { n: 21 }, _meta } }),
    }));
    return [(await response.text()).includes('"text":"42"'), server instanceof McpServer];`,
  gives: [true, true],
};

export const LANGCHAIN: PackedProgram = {
  name: "LangChain without LangGraph",
  peers: ["@langchain/core"],
  imports: `import { StructuredTool } from "@langchain/core/tools";
    import { toLangChain } from "toolhaft/langchain";`,
  body: `const [double] = toLangChain(box);
    return [await double?.invoke({ n: 21 }), double instanceof StructuredTool];`,
  gives: ["42", true],
};

export const OTHERS: PackedProgram[] = [
  {
    name: "an MCP server over HTTP",
    peers: ["@modelcontextprotocol/server", "@modelcontextprotocol/node"],
    imports: 'import { serveHttp } from "toolhaft/mcp";',
    body: `const serving = await serveHttp(box);
      const response = await fetch(serving.url, {
        method: "POST",
        headers: { "content-type": "application/json", accept: "application/json, text/event-stream" },
        body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "double", arguments: { n: 21 } } }),
      });
      return response.text().then((text) => text.includes('"text":"42"')).finally(serving.close);`,
    gives: true,
  },
  {
    name: "the AI SDK",
    peers: ["ai"],
    imports: 'import { toAiSdk } from "toolhaft/ai-sdk";',
    body: "return Object.keys(toAiSdk(box));",
    gives: ["double"],
  },
  {
    name: "OpenAI Agents",
    peers: ["@openai/agents"],
    imports: `import { RunContext } from "@openai/agents";
      import { toOpenAIAgents } from "toolhaft/openai-agents";`,
    body: "return toOpenAIAgents(box)[0]?.invoke(new RunContext({}), call.arguments);",
    gives: "42",
  },
  {
    name: "OpenTelemetry",
    peers: ["@opentelemetry/api"],
    imports: `import { trace } from "@opentelemetry/api";
      import { otel } from "toolhaft/otel";`,
    body: `const [tracer, names] = [trace.getTracer("test"), [] as string[]];
      const startSpan = tracer.startSpan.bind(tracer);
      tracer.startSpan = (name) => startSpan(names[names.push(name) - 1] as string);
      await box.execute(call, { onEvent: otel(tracer) });
      return names;`,
    gives: ["execute_tool double"],
  },
  {
    name: "BullMQ",
    peers: ["bullmq", "ioredis"],
    imports: `import { textOf } from "toolhaft";
      import { queuedTools, toolWorker } from "toolhaft/bullmq";`,
    body: `const connection = process.env["REDIS_URL"] as string;
      const worker = await toolWorker(box, { connection });
      const tools = queuedTools(box, { connection });
      return toolbox(tools).execute(call).then(textOf).finally(() => tools.close().then(() => worker.close()));`,
    gives: "42",
  },
];
