import { Client, InMemoryTransport, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { tool, toolbox } from "toolhaft";
import { mcpServer, mcpTools } from "toolhaft/mcp";
import { z } from "zod";
import { type Contender, measure, report } from "./measure.js";

// No socket and no pipe: their cost is the same for both, and would only bring the ratio nearer to 1.
const description = "Add two numbers.";
const input = z.object({ a: z.number(), b: z.number() });
const box = toolbox([tool({ name: "add", description, input, execute: async ({ a, b }) => String(a + b) })]);

function bare(): McpServer {
  const server = new McpServer({ name: "bare", version: "1" });
  server.registerTool("add", { description, inputSchema: input }, async ({ a, b }) => ({ content: [{ type: "text", text: String(a + b) }] }));
  return server;
}

async function connected(make: () => McpServer): Promise<Client> {
  const [near, far] = InMemoryTransport.createLinkedPair();
  const client = new Client({ name: "bench", version: "1" });
  await make().connect(far);
  await client.connect(near);
  return client;
}

async function stateless(make: () => McpServer): Promise<Client> {
  const handler = createMcpHandler(make);
  const client = new Client({ name: "bench", version: "1" }, { versionNegotiation: { mode: { pin: "2026-07-28" } } });
  const fetch = (url: string | URL, init?: RequestInit): Promise<Response> => handler.fetch(new Request(url, init));
  await client.connect(new StreamableHTTPClientTransport(new URL("http://localhost/mcp"), { fetch }));
  return client;
}

function repeating(call: () => Promise<unknown>): Contender {
  return async (count) => {
    for (let done = 0; done < count; done++) if ((await call()) !== "5") throw new Error("The sum is wrong.");
  };
}

function calling(client: Client): Contender {
  return repeating(async () => ((await client.callTool({ name: "add", arguments: { a: 2, b: 3 } })).content[0] as { text: string }).text);
}

const rows = [];
for (const [connection, connect] of [["2025-11-25, in memory", connected], ["2026-07-28, HTTP handler", stateless]] as const) {
  const clients = [await connect(bare), await connect(() => mcpServer(box)), await connect(bare)] as const;
  const [imported] = await mcpTools(clients[2]);
  const times = await measure(
    { bare: calling(clients[0]), served: calling(clients[1]), imported: repeating(async () => imported?.invoke({ a: 2, b: 3 })) },
    { rounds: 15 },
  );
  rows.push({
    connection,
    "bare SDK (µs)": times.bare,
    "mcpServer (µs)": times.served,
    "mcpServer / bare (target 1.2)": times.served / times.bare,
    "mcpTools (µs)": times.imported,
    "mcpTools / bare": times.imported / times.bare,
  });
  await Promise.all(clients.map((client) => client.close()));
}
report("One call over MCP, client and server together", rows);
