// The SDKs' types that our public declarations name. A client need not install the server's SDK, nor a server the
// client's, so a missing one must not fail the application's type check. tsc keeps only doc comments in declarations.

/** @ts-ignore */
export type { AuthInfo, McpServer } from "@modelcontextprotocol/server";
/** @ts-ignore */
export type ServerSdk = typeof import("@modelcontextprotocol/server");
/** @ts-ignore */
export type { Client, Tool as ListedTool } from "@modelcontextprotocol/client";
