import type { Client, StandardSchemaV1, Transport } from "@modelcontextprotocol/client";
import { isRecord } from "../../../protocol/json.js";
import { inSession } from "./session.js";

const MOST_PAGES = 10_000;
const MOST_TOOLS = 100_000;

// The client's own `listTools` refuses a whole page for one malformed tool.
const ANY_PAGE: StandardSchemaV1 = {
  "~standard": { version: 1, vendor: "toolhaft", validate: (value) => ({ value }) },
};

/** Every page of the server's list, unchecked. */
export async function listAll(client: Client, signal: AbortSignal | undefined): Promise<unknown[]> {
  // A client that resumed a session has not seen the capabilities.
  const capabilities = client.getServerCapabilities();
  if (capabilities && !capabilities.tools) return [];
  const tools: unknown[] = [];
  const cursors = new Set<string>();
  for (let params: { cursor?: string } = {}; ;) {
    // An empty cursor is legal, but some servers use it to end their list. If we send it back, those servers refuse it
    // or start the list again.
    const mayBePastEnd = params.cursor === "";
    const page = await pageOf(client, params, signal).catch((thrown: unknown) => {
      if (mayBePastEnd && !signal?.aborted) return { tools: [] };
      throw thrown;
    });
    if (!isRecord(page) || !Array.isArray(page.tools))
      throw new Error("The MCP server's answer to tools/list holds no list of tools.");
    if (mayBePastEnd && tools.length > 0 && nameOf(page.tools[0]) === nameOf(tools[0])) return tools;
    for (const tool of page.tools) tools.push(tool);
    const cursor = page.nextCursor;
    // Some servers mark the last page by giving the same cursor again.
    if (typeof cursor !== "string" || cursors.has(cursor)) return tools;
    if (cursors.add(cursor).size >= MOST_PAGES || tools.length > MOST_TOOLS) {
      throw new Error(`The MCP server's list of tools did not end within ${MOST_PAGES} pages or ${MOST_TOOLS} tools.`);
    }
    params = { cursor };
  }
}

function nameOf(listed: unknown): unknown {
  return isRecord(listed) ? listed.name : undefined;
}

async function pageOf(client: Client, params: { cursor?: string }, signal: AbortSignal | undefined): Promise<unknown> {
  const latest = client.transport && latestPageOn(client.transport);
  if (latest) latest.page = undefined;
  try {
    return await inSession(client, () => client.request({ method: "tools/list", params }, ANY_PAGE, { signal }));
  } catch (thrown) {
    // On a connection of 2026 the client checks the page whatever schema it is given.
    if ((thrown as { code?: unknown } | undefined)?.code === "INVALID_RESULT" && latest?.page) return latest.page;
    throw thrown;
  }
}

const latestPages = new WeakMap<Transport, { page?: unknown }>();

function latestPageOn(transport: Transport): { page?: unknown } {
  const known = latestPages.get(transport);
  if (known) return known;
  const latest: { page?: unknown } = {};
  const { onmessage } = transport;
  transport.onmessage = (message, extra) => {
    if ("result" in message && Array.isArray(message.result.tools)) latest.page = message.result;
    onmessage?.(message, extra);
  };
  latestPages.set(transport, latest);
  return latest;
}
