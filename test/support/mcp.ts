import {
  Client,
  type ElicitRequestFormParams,
  type ElicitResult,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import type { Toolbox } from "toolhaft";
import { type HttpOptions, type McpServerOptions, serveHttp } from "toolhaft/mcp";
import { onTestFinished } from "vitest";

export const REVISIONS = ["2026-07-28", "2025-11-25"] as const;
export type Revision = (typeof REVISIONS)[number];

export const APPROVE: ElicitResult = { action: "accept", content: { approved: true } };

export type ClientSetup = {
  token?: string;
  /** Answers the server's questions. Without it the client cannot be asked. */
  answer?: (question: ElicitRequestFormParams) => ElicitResult | Promise<ElicitResult>;
  /** Stands between the client and the server, to watch or repeat requests. */
  fetch?: typeof fetch;
};

/** An official client that is not yet connected, and is closed when the test ends. */
export function clientFor(revision: Revision, { answer }: ClientSetup = {}): Client {
  const client = new Client(
    { name: "test", version: "1.0.0" },
    {
      capabilities: answer ? { elicitation: { form: {} } } : {},
      versionNegotiation: { mode: revision === "2026-07-28" ? { pin: revision } : "legacy" },
    },
  );
  if (answer) client.setRequestHandler("elicitation/create", ({ params }) => answer(params as ElicitRequestFormParams));
  onTestFinished(() => client.close());
  return client;
}

export async function connectTo(url: string, revision: Revision, setup: ClientSetup = {}): Promise<Client> {
  const client = clientFor(revision, setup);
  const headers: Record<string, string> = setup.token ? { authorization: `Bearer ${setup.token}` } : {};
  await client.connect(
    new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers }, fetch: setup.fetch }),
  );
  return client;
}

type ServerSetup = McpServerOptions<object> & HttpOptions;

/** Serves a toolbox on loopback until the test ends, and gives its URL. */
export async function served(box: Toolbox<never>, options: ServerSetup = {}): Promise<string> {
  const serving = await serveHttp(box as Toolbox<object>, options);
  onTestFinished(() => serving.close());
  return serving.url;
}

/**
 * A toolbox behind a real MCP server, and the official client connected to it. A failed call has `isError`, and its
 * code in `_meta["toolhaft/error"]`. `mcpTools(client)` gives tools for an agent.
 */
export async function overMcp(
  box: Toolbox<never>,
  revision: Revision,
  setup: ServerSetup & ClientSetup = {},
): Promise<Client> {
  const { answer, fetch, ...options } = setup;
  return connectTo(await served(box, options), revision, { answer, fetch, token: options.token });
}
