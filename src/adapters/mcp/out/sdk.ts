import { peerFailure } from "../../peer.js";
import type { ServerSdk } from "../peer-types.js";

const SERVER = "@modelcontextprotocol/server";

export function serverSdk(neededBy: string): ServerSdk {
  try {
    return require("@modelcontextprotocol/server");
  } catch (cause) {
    throw peerFailure(SERVER, neededBy, cause);
  }
}

// The SDK tests for its own classes, so each way of serving takes all that it needs from one copy.

export async function importStdioSdk(neededBy: string) {
  try {
    const sdk = await import("@modelcontextprotocol/server");
    return { sdk, stdio: await import("@modelcontextprotocol/server/stdio") };
  } catch (cause) {
    throw peerFailure(SERVER, neededBy, cause);
  }
}

export async function importHttpSdk(neededBy: string) {
  try {
    const sdk = await import("@modelcontextprotocol/server");
    return { sdk, node: await import("@modelcontextprotocol/node") };
  } catch (cause) {
    throw peerFailure(SERVER, neededBy, peerFailure("@modelcontextprotocol/node", neededBy, cause));
  }
}
