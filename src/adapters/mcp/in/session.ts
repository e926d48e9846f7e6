import type { Client, ClientCapabilities, Implementation } from "@modelcontextprotocol/client";
import { statusOf } from "./refusals.js";

/** The server has ended the client's session, and gave it no new one. The request did not run. */
export class SessionLost extends Error {}

/** Requests that find the session gone at the same time share one handshake. */
const renewals = new WeakMap<Client, Promise<void>>();

/**
 * Sends a request, and sends it again in a new session if the server has ended the old one. Revisions of 2025 ask this
 * of a client, and the SDK leaves it undone. A server refuses an unknown session before it runs anything.
 */
export async function inSession<Result>(client: Client, send: () => Promise<Result>): Promise<Result> {
  const session = client.transport?.sessionId;
  try {
    return await send();
  } catch (thrown) {
    if (session === undefined || !isSessionGone(thrown)) throw thrown;
    if (client.transport?.sessionId === session && !renewals.has(client)) {
      renewals.set(
        client,
        renew(client).finally(() => renewals.delete(client)),
      );
    }
    await renewals.get(client);
    return send();
  }
}

/** The protocol says 404. Servers that follow the SDK's older examples say 400. */
function isSessionGone(thrown: unknown): boolean {
  return statusOf(thrown) === 404 || (statusOf(thrown) === 400 && /session/i.test((thrown as Error).message));
}

async function renew(client: Client): Promise<void> {
  // The SDK has no public way to repeat its handshake, or to read what it said of itself in the first.
  const own = client as unknown as { _clientInfo: Implementation; _capabilities: ClientCapabilities };
  const protocolVersion = client.getNegotiatedProtocolVersion();
  const params = { protocolVersion, clientInfo: own._clientInfo, capabilities: own._capabilities };
  try {
    const result = await client.request({ method: "initialize", params });
    if (result.protocolVersion !== protocolVersion)
      throw new Error(`It now speaks revision ${result.protocolVersion}.`);
    await client.notification({ method: "notifications/initialized" });
  } catch (cause) {
    throw new SessionLost("The MCP server ended the session, and gave no new one. Connect the client again.", {
      cause,
    });
  }
}
