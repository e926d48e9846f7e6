import { once } from "node:events";
import { Client, InMemoryTransport, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { serveStdio as serveBare } from "@modelcontextprotocol/server/stdio";
import { tool, toolbox } from "toolhaft";
import { mcpServer, mcpTools, serveStdio } from "toolhaft/mcp";
import { z } from "zod";
import { type Contender, measure, report } from "./measure.js";

const description = "Add two numbers.";
const input = z.object({ a: z.number(), b: z.number() });
const box = toolbox([tool({ name: "add", description, input, execute: async ({ a, b }) => String(a + b) })]);

function bare(): McpServer {
  const server = new McpServer({ name: "bare", version: "1" });
  server.registerTool("add", { description, inputSchema: input }, async ({ a, b }) => ({
    content: [{ type: "text", text: String(a + b) }],
  }));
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
  return repeating(
    async () =>
      ((await client.callTool({ name: "add", arguments: { a: 2, b: 3 } })).content[0] as { text: string }).text,
  );
}

/** This file again, as the server. */
async function spawned(make: () => McpServer): Promise<Client> {
  const client = new Client({ name: "bench", version: "1" });
  const args = [...process.execArgv, import.meta.filename, make === bare ? "bare" : "served"];
  await client.connect(new StdioClientTransport({ command: process.execPath, args }));
  return client;
}

if (process.argv[2]) {
  if (process.argv[2] === "bare") serveBare(bare);
  else await serveStdio(box);
  await once(process.stdin, "end");
  process.exit();
}

const CONNECTIONS = {
  "2025-11-25, objects in memory": connected,
  "2025-11-25, stdio to a process": spawned,
  "2026-07-28, HTTP handler": stateless,
};

const rows = [];
for (const [connection, connect] of Object.entries(CONNECTIONS)) {
  const clients = [await connect(bare), await connect(() => mcpServer(box)), await connect(bare)] as const;
  const [add] = await mcpTools(clients[2]);
  const imported = repeating(async () => add?.invoke({ a: 2, b: 3 }));
  const contenders = { bare: calling(clients[0]), served: calling(clients[1]), imported };
  // The SDK takes thousands of calls to warm up, and whoever came first would pay for that.
  for (const run of Object.values(contenders)) await run(connect === stateless ? 700 : 2500);
  const times = await measure(contenders, {
    rounds: 31,
    roundMilliseconds: 20,
    clock: connect === spawned ? "wall" : "cpu",
  });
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
