import { basename, extname } from "node:path";
import { finished } from "node:stream/promises";
import { isLoopback } from "../../adapters/http-guard.js";
import type { HttpOptions } from "../../adapters/mcp/out/http-options.js";
import type { McpServerOptions } from "../../adapters/mcp/out/options.js";
import type { ToolEvent } from "../../protocol/events.js";
import type { Toolbox } from "../../core.js";
import type { DocumentOptions } from "../options.js";
import { surviveStrayErrors, untilInterrupted, UsageError } from "../exit.js";
import { loadContext } from "../load-context.js";
import { loadModule } from "../load-module.js";
import { manifest } from "../manifest.js";
import { note } from "../output.js";
import { messageOf, printable } from "../text.js";
import { protocolOutput, restartWithOwnOutput, untilAbandoned } from "./own-output.js";

export type ServeOptions = DocumentOptions & {
  context?: string;
  store?: string;
  yes?: boolean;
  listDeferred?: boolean;
  code?: boolean;
  http?: number;
  host?: string;
  token?: string;
  verify?: string;
  allowHost?: string[];
  allowOrigin?: string[];
};

export async function serveTools(file: string, options: ServeOptions): Promise<void> {
  if (options.http !== undefined) return overHttp(file, options);
  const { host, verify, allowHost, allowOrigin } = options;
  if (host ?? verify ?? allowHost ?? allowOrigin) {
    throw new UsageError("--host, --verify, --allow-host and --allow-origin are for HTTP. Add --http PORT.");
  }
  const output = protocolOutput();
  if (!output) return restartWithOwnOutput();

  const { box, settings } = await load(file, options);
  const { serveTo } = await import("../../adapters/mcp/out/stdio.js");
  const serving = await serveTo("toolhaft serve", box, settings, output);
  note(`Serving ${printable(file)} over MCP on standard input and output.`);
  await Promise.race([serving.closed, untilInterrupted(), untilAbandoned()]);
  await serving.close();
  await finished(output.end(), { readable: false }).catch(() => {});
}

async function overHttp(file: string, options: ServeOptions): Promise<void> {
  const { http: port, host, token, allowHost: allowedHosts, allowOrigin: allowedOrigins } = options;
  if (host !== undefined && !isLoopback(host) && token === undefined && options.verify === undefined) {
    throw new UsageError(
      `Anyone who can reach ${host} could run these tools. Set TOOLHAFT_TOKEN, or pass --token or --verify.`,
    );
  }
  const { box, settings } = await load(file, options);
  const verify = options.verify === undefined ? undefined : await verifierOf(options.verify);
  const access = {
    port,
    host,
    allowedHosts,
    allowedOrigins,
    ...(token !== undefined && { token }),
    ...(verify && { verify }),
  };
  const { serveHttp } = await import("../../adapters/mcp/out/http.js");
  const serving = await serveHttp(box, { ...settings, ...access });
  const interrupted = untilInterrupted();
  note(`Serving ${printable(file)} over MCP at ${serving.url}`);
  await interrupted;
  await serving.close();
}

async function load(
  file: string,
  options: ServeOptions,
): Promise<{ box: Toolbox<object>; settings: McpServerOptions<object> }> {
  const { box } = await (await import("../load-tools.js")).loadTools(file, { ...options, context: undefined });
  const settings = {
    name: basename(file, extname(file)),
    version: manifest.version,
    context: await contextOf(options),
    listDeferred: options.listDeferred,
    approver: options.yes ? () => ({ approved: true, by: "--yes" }) : undefined,
    onEvent: noteHiddenFailure,
    onError: (error: unknown) => note(`error: ${printable(messageOf(error))}`),
  };
  surviveStrayErrors();
  return { box: options.code ? (await import("../../adapters/code/index.js")).codeMode(box) : box, settings };
}

/** With a verifier, callers differ, so a function is asked for each request and not once at the start. */
async function contextOf({ context, verify }: ServeOptions): Promise<object> {
  const isPerRequest = verify !== undefined && context !== undefined && extname(context) !== ".json";
  const exported = isPerRequest ? (await loadModule(context)).default : undefined;
  return typeof exported === "function" ? exported : loadContext(context);
}

async function verifierOf(file: string): Promise<HttpOptions["verify"]> {
  const exported = (await loadModule(file)).default;
  if (typeof exported === "function") return exported as HttpOptions["verify"];
  throw new UsageError(`The default export of ${file} must be a function from a token to { token, clientId, scopes }.`);
}

/** The client is told only that the call failed, and its id. */
function noteHiddenFailure(event: ToolEvent): void {
  if (event.type !== "call_end" || event.result.status !== "error") return;
  const { code, cause } = event.result.error;
  if (cause === undefined || code === "tool_error" || code === "aborted" || code === "approval_required") return;
  note(printable(`${event.name} (call ${event.callId}): ${code}: ${messageOf(cause)}`));
}
