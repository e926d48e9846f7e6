import type { Client } from "@modelcontextprotocol/client";
import { SetupError } from "../../../protocol/errors.js";

/** Throws unless this is a client of the current SDK. `rule` starts the message, as in "mcpTools() takes". */
export function checkClient(client: Client | undefined, rule: string): asserts client is Client {
  if (typeof client?.callTool !== "function") throw new SetupError(`${rule} a Client of @modelcontextprotocol/client.`);
  if (typeof client.getProtocolEra !== "function") {
    throw new SetupError(
      `${rule} a Client of @modelcontextprotocol/client 2, and this one is from @modelcontextprotocol/sdk 1. ` +
        'Run "npm install @modelcontextprotocol/client", and import Client and its transport from there.',
    );
  }
}
