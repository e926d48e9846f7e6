import type { IncomingMessage, ServerResponse } from "node:http";
import type { AuthInfo } from "@modelcontextprotocol/server";
import { bearerTokenOf, isSameToken, refusalOf } from "../../http-guard.js";
import type { HttpSettings } from "./http-options.js";
import { report, type Service } from "./options.js";
import { refusal } from "./sessions.js";

export const PATH = "/mcp";

/** Decides from the headers alone, before any body is read: gives the answer to send, or who is calling. */
export async function admit(
  service: Service,
  settings: HttpSettings,
  { headers, method, url = "" }: IncomingMessage,
  response: ServerResponse,
): Promise<Response | AuthInfo | undefined> {
  const forbidden = refusalOf(headers, settings);
  if (forbidden) return refusal(403, forbidden);
  if (url.split("?", 1)[0] !== PATH) return refusal(404, `The MCP endpoint is ${PATH}.`);
  if (headers.origin !== undefined) {
    response.setHeader("access-control-allow-origin", headers.origin);
    response.setHeader("access-control-expose-headers", "mcp-session-id, www-authenticate");
    if (method === "OPTIONS") return preflight(headers["access-control-request-headers"]);
  }

  const isOpen = !settings.token && !settings.verify;
  const auth = isOpen ? undefined : await authenticate(service, settings, bearerTokenOf(headers.authorization));
  if (!isOpen && !auth) {
    const { resourceMetadataUrl: metadata } = settings;
    const challenge = metadata ? `Bearer resource_metadata="${new URL(metadata).href}"` : "Bearer";
    return refusal(401, "Send a valid token, as Authorization: Bearer TOKEN.", { "www-authenticate": challenge });
  }
  // The server says nothing unasked, so a stream for that would only be an idle connection.
  if (method !== "POST" && method !== "DELETE") return refusal(405, "Use POST.", { allow: "POST, DELETE" });
  return auth;
}

function preflight(asked = ""): Response {
  const headers = { "access-control-allow-methods": "GET, POST, DELETE", "access-control-allow-headers": asked };
  return new Response(null, { status: 204, headers });
}

async function authenticate(
  service: Service,
  settings: HttpSettings,
  token: string | undefined,
): Promise<AuthInfo | undefined> {
  if (token === undefined) return undefined;
  if (settings.token) return isSameToken(token, settings.token) ? { token, clientId: "token", scopes: [] } : undefined;
  try {
    const auth = await settings.verify?.(token);
    if (typeof auth !== "object" || auth === null) return undefined;
    return (auth.expiresAt ?? Infinity) * 1000 > Date.now() ? { ...auth, token } : undefined;
  } catch (thrown) {
    report(service, thrown);
    return undefined;
  }
}
