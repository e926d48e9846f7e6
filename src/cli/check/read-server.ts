import type { Transport } from "@modelcontextprotocol/client";
import { listAll } from "../../adapters/mcp/in/listing.js";
import { importPeer } from "../../adapters/peer.js";
import { UsageError } from "../exit.js";
import { manifest } from "../manifest.js";
import { importFromProject } from "../project-package.js";
import { commandLine, indent, messageOf, shorten } from "../text.js";
import { readListing } from "./read-listing.js";
import type { Subject } from "./subject.js";

type Sdk = typeof import("@modelcontextprotocol/client");
type StdioSdk = typeof import("@modelcontextprotocol/client/stdio");

const PACKAGE = "@modelcontextprotocol/client";
const LOG_TAIL = 2000;

async function load<Module>(name: string): Promise<Module> {
  return (
    (await importFromProject<Module>(name, "package.json")) ??
    importPeer(PACKAGE, "Checking a server", () => import(name) as Promise<Module>)
  );
}

export async function readAddress(address: string, lines: readonly string[], seconds: number): Promise<Subject> {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url) throw new UsageError("That is not a valid URL. Write one such as http://127.0.0.1:3000/mcp.");
  if (url.username || url.password) throw new UsageError("Pass credentials with --header, not in the URL.");
  const options = { requestInit: { headers: headersOf(lines) } };
  const sdk = await load<Sdk>(PACKAGE);
  const transport = url.pathname.endsWith("/sse")
    ? new sdk.SSEClientTransport(url, options)
    : new sdk.StreamableHTTPClientTransport(url, options);
  try {
    return await readServer(transport, seconds, seconds);
  } catch (cause) {
    const { status, code } = cause as { status?: unknown; code?: unknown };
    const isRefused =
      cause instanceof sdk.UnauthorizedError || [status, code].some((each) => each === 401 || each === 403);
    const advice = isRefused ? '\nPass what it asks for, such as --header "Authorization: Bearer TOKEN".' : "";
    // A query may hold a key.
    throw new UsageError(`Cannot list the tools of ${url.origin}${url.pathname}: ${reasonOf(cause)}${advice}`);
  }
}

export async function readCommand(words: readonly string[], seconds: number): Promise<Subject> {
  const [command = "", ...args] = words;
  const { StdioClientTransport } = await load<StdioSdk>(`${PACKAGE}/stdio`);
  const env = process.env as Record<string, string>;
  const transport = new StdioClientTransport({ command, args, env, stderr: "pipe" });
  let log = "";
  transport.stderr?.on("data", (chunk: Buffer) => (log = (log + chunk.toString()).slice(-LOG_TAIL)));
  try {
    // An older server may never answer the question of which revision it speaks.
    return await readServer(transport, seconds, Math.min(5, seconds / 3));
  } catch (cause) {
    const said = log.trim() && `\nIt wrote:\n${indent(log.trim())}`;
    throw new UsageError(`Cannot list the tools of ${commandLine([command])}: ${reasonOf(cause)}${said}`);
  }
}

async function readServer(transport: Transport, seconds: number, probeSeconds: number): Promise<Subject> {
  const { Client, StreamableHTTPClientTransport } = await load<Sdk>(PACKAGE);
  const client = new Client(
    { name: "toolhaft", version: manifest.version },
    { versionNegotiation: { mode: "auto", probe: { timeoutMs: probeSeconds * 1000 } } },
  );
  const timeout = Math.ceil(seconds * 1000);
  const signal = AbortSignal.timeout(timeout);
  const late = new Promise<never>((_resolve, reject) => {
    signal.onabort = () => reject(new Error(`It did not answer in ${seconds} s. Allow it more with --timeout.`));
  });
  const read = async (): Promise<Subject> => {
    await client.connect(transport, { timeout: timeout + 1000 });
    const listing = await listAll(client, undefined);
    const subject = readListing(client, listing);
    // A server that will not end the session lets it expire.
    if (transport instanceof StreamableHTTPClientTransport) await transport.terminateSession().catch(() => {});
    return subject;
  };
  try {
    return await Promise.race([late, read()]);
  } finally {
    await transport.close();
  }
}

function headersOf(lines: readonly string[]): Headers {
  try {
    return new Headers(lines.map((line) => line.split(/:(.*)/s, 2) as [string, string]));
  } catch {
    throw new UsageError('Write each --header as "Name: value".');
  }
}

/** "fetch failed" keeps its reason in its cause. */
function reasonOf(thrown: unknown): string {
  if (/^spawn .* ENOENT$/.test(messageOf(thrown))) return "there is no such command. Give each of its words apart.";
  const reasons: string[] = [];
  for (let next = thrown; next !== undefined && reasons.length < 4; next = (next as Error | null)?.cause) {
    reasons.push(messageOf(next));
  }
  const distinct = reasons.filter((reason, index) => !reasons[index - 1]?.includes(reason));
  return shorten(distinct.join(": ").replace(/\s+/g, " "), 500);
}
