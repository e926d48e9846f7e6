import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { textOf, toolbox } from "toolhaft";
import { mcpTools } from "toolhaft/mcp";
import { expect, onTestFinished, test } from "vitest";

/** The official server would refuse to send these results, so this one is written out. */
async function clientAnswering(result: object): Promise<Client> {
  const results: Record<string, object> = {
    initialize: { protocolVersion: "2025-11-25", capabilities: { tools: {} }, serverInfo: { name: "s", version: "1" } },
    "tools/list": { tools: [{ name: "work", inputSchema: { type: "object" } }] },
    "tools/call": result,
  };
  const fetch = async (_url: unknown, init?: RequestInit): Promise<Response> => {
    if (init?.method !== "POST") return new Response(null, { status: 405 });
    const { id, method } = JSON.parse(init.body as string) as { id?: number; method: string };
    if (id === undefined) return new Response(null, { status: 202 });
    return Response.json({ jsonrpc: "2.0", id, result: results[method] });
  };
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StreamableHTTPClientTransport(new URL("http://127.0.0.1/mcp"), { fetch }));
  onTestFinished(() => client.close());
  return client;
}

const done = { type: "text", text: "Done." };

test.each<[object, string]>([
  [{ content: [done], structuredContent: null, isError: null }, "Done."],
  [{ content: [{ ...done, annotations: null, _meta: null }] }, "Done."],
  [{ content: [{ type: "resource", resource: { uri: "a:b", mimeType: null, text: "Done." } }] }, "Done."],
  [{ content: null, structuredContent: { next: null } }, '{"next":null}'],
  [{ content: [], structuredContent: [1] }, "[1]"],
  [{ content: [{ type: "json", json: 1 }] }, '{"type":"json","json":1}'],
  [{ content: "Done." }, "Done."],
])("a write whose server answers %j has succeeded", async (sent, text) => {
  const box = toolbox(await mcpTools(await clientAnswering(sent)));
  const result = await box.execute({ id: "1", name: "work", arguments: {} });
  expect([result.status, textOf(result)]).toEqual(["ok", text]);
});
