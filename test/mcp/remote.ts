import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { type Client, InMemoryTransport } from "@modelcontextprotocol/client";
import { toNodeHandler } from "@modelcontextprotocol/node";
import {
  type CallToolResult,
  createMcpHandler,
  type ListToolsResult,
  Server,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { onTestFinished } from "vitest";
import { clientFor, connectTo, type Revision } from "../support/mcp.js";

export type Behaviour = {
  list: (cursor: string | undefined) => { tools: unknown[]; nextCursor?: string };
  call?: (input: Record<string, unknown>, request: ServerContext) => CallToolResult | Promise<CallToolResult>;
};

export type Remote = { client: Client; announceChange: () => unknown; dropConnections: () => unknown };

export function listed(name: string, more: object = {}): object {
  return { name, inputSchema: { type: "object" }, ...more };
}

/** A server on the bare SDK: in memory for 2025, where changes come unasked, and over HTTP for 2026. */
export async function remote(revision: Revision, { list, call = () => ({ content: [] }) }: Behaviour): Promise<Remote> {
  const make = (): Server => {
    const server = new Server({ name: "remote", version: "1" }, { capabilities: { tools: { listChanged: true } } });
    server.setRequestHandler("tools/list", ({ params }) => list(params?.cursor) as ListToolsResult);
    server.setRequestHandler("tools/call", ({ params }, request) => call(params.arguments ?? {}, request));
    return server;
  };
  if (revision === "2025-11-25") {
    const [near, far] = InMemoryTransport.createLinkedPair();
    const [server, client] = [make(), clientFor(revision)];
    await server.connect(far);
    await client.connect(near);
    return { client, announceChange: () => server.sendToolListChanged(), dropConnections: () => far.close() };
  }
  const handler = createMcpHandler(make);
  const respond = toNodeHandler(handler);
  const http = createServer((request, response) => void respond(request, response)).listen(0, "127.0.0.1");
  await once(http, "listening");
  onTestFinished(() => http.close().closeAllConnections());
  const client = await connectTo(`http://127.0.0.1:${(http.address() as AddressInfo).port}/mcp`, revision);
  return {
    client,
    announceChange: () => handler.notify.toolsChanged(),
    dropConnections: () => http.closeAllConnections(),
  };
}
