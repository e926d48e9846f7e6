import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { acceptedContent, createMcpHandler, createRequestStateCodec } from "@modelcontextprotocol/server";
import { inputRequired, McpServer } from "@modelcontextprotocol/server";
import type { ScriptedCall } from "../../test/support/framework-models.js";
import { type Library, REFUND, type Trial } from "./library.js";

const INFO = { name: "shop", version: "1.0.0" };
const QUESTION = inputRequired.elicit({
  message: "Refund?",
  requestedSchema: { type: "object", properties: { approved: { type: "boolean" } } },
});

/** The SDK has no approvals, so the tool asks by elicitation, with a signed state. */
function serverFor({ input: inputSchema, needsApproval, fix, refund }: Trial): McpServer {
  const codec = createRequestStateCodec({
    key: "a key of at least thirty-two bytes, for this trial",
    bind: fix === "anotherUser" ? ({ http }) => http?.authInfo?.clientId ?? "" : undefined,
  });
  const server = new McpServer(INFO, { requestState: { verify: (state, request) => codec.verify(state, request) } });
  server.registerTool(REFUND.name, { description: REFUND.description, inputSchema }, async (order, request) => {
    const { mcpReq } = request;
    if (needsApproval && !(mcpReq.requestState() && acceptedContent(mcpReq.inputResponses, "approval")?.["approved"])) {
      return inputRequired({ inputRequests: { approval: QUESTION }, requestState: await codec.mint(order, request) });
    }
    return { content: [{ type: "text", text: await refund(order) }] };
  });
  return server;
}

export const mcpSdk: Library = {
  name: "MCP SDK",
  fixes: { anotherUser: "the state codec's `bind`" },
  // It never sees a model's text, and its tools do not call each other.
  outOfScope: ["cutOff", "nestedApproval"],
  async start(trial) {
    const handler = createMcpHandler(() => serverFor(trial));
    const [{ name, text }] = trial.script.calls as [ScriptedCall];

    async function send(user: string, more: object = {}): Promise<unknown> {
      const authInfo = { token: user, clientId: user, scopes: [] };
      // Requests go straight to the handler, so the address is never dialled.
      const fetch = (url: string | URL, init?: RequestInit) => handler.fetch(new Request(url, init), { authInfo });
      const versionNegotiation = { mode: { pin: "2026-07-28" } };
      const client = new Client(INFO, { capabilities: { elicitation: { form: {} } }, versionNegotiation });
      await client.connect(new StreamableHTTPClientTransport(new URL("http://localhost/mcp"), { fetch }));
      const request = { name, arguments: JSON.parse(text) as Record<string, unknown>, ...more };
      const raw = await client
        .callTool(request, { signal: trial.signal, allowInputRequired: true })
        .finally(() => client.close());
      if (raw["requestState"]) return raw["requestState"];
      trial.script.onResults?.(raw.content.map((part) => ({ text: "text" in part ? part.text : "", raw })));
      return undefined;
    }

    const requestState = await send("alice");
    const inputResponses = { approval: { action: "accept", content: { approved: true } } };
    return requestState ? (user) => send(user, { requestState, inputResponses }) : undefined;
  },
};
