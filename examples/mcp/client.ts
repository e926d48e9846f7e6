// Starts server.ts and uses its tools as a toolbox. On Node 22.18 or later: node examples/mcp/client.ts
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { textOf, toolbox } from "toolhaft";
import { mcpTools } from "toolhaft/mcp";

const client = new Client({ name: "example", version: "1.0.0" }, { capabilities: { elicitation: { form: {} } } });
client.setRequestHandler("elicitation/create", ({ params }) => {
  console.log(params.message);
  return { action: "accept", content: { approved: true } }; // a real client asks its user
});
const args = [...process.execArgv, fileURLToPath(new URL("server.ts", import.meta.url))];
await client.connect(new StdioClientTransport({ command: process.execPath, args }));

const box = toolbox(await mcpTools(client, { prefix: "shop_" }));
const result = await box.execute({ id: "1", name: "shop_refund", arguments: '{"orderId": "17", "amount": "80"}' });
console.log(textOf(result));
await client.close();
