import type { Injections, NoContext } from "../../../core.js";
import { SetupError } from "../../../protocol/errors.js";
import { checkOptionNames } from "../../../protocol/check-options.js";
import type { Client } from "../peer-types.js";
import { visibleJson } from "../visible.js";
import { followChanges } from "./changes.js";
import { checkClient } from "./check-client.js";
import { importTool, INJECT, Unusable } from "./import-tool.js";
import { listAll } from "./listing.js";
import type { McpTool, McpToolsOptions } from "./options.js";

export type { McpToolsOptions };

const NAMES = [
  "prefix",
  "trustAnnotations",
  "approval",
  "timeout",
  "inject",
  "clientFor",
  "override",
  "onChange",
  "onSkip",
  "onError",
  "signal",
];

/**
 * The tools of the server that an official client is connected to, as ordinary tools. Each is a write until
 * `trustAnnotations` or `override` says otherwise.
 */
export async function mcpTools<Inject extends Injections = NoContext>(
  client: Client,
  options: McpToolsOptions<Inject> = {},
): Promise<McpTool<Inject>[]> {
  checkClient(client, "mcpTools() takes");
  if (!client.transport)
    throw new SetupError("mcpTools() needs a connected client. Call await client.connect(transport) first.");
  // The compiler has checked that the callbacks and `inject` agree.
  const settings = options as McpToolsOptions;
  checkOptions(settings);
  const load = async (): Promise<McpTool[]> => importAll(client, await listAll(client, options.signal), settings);
  return (await (options.onChange ? followChanges(client, load, settings) : load())) as McpTool<Inject>[];
}

function checkOptions(options: McpToolsOptions): void {
  checkOptionNames("mcpTools()", options, NAMES);
  const { clientFor, inject = {} } = options;
  const taken = Object.keys(inject).find((name) => Object.hasOwn(INJECT, name));
  if (taken) throw new SetupError(`mcpTools() injects "${taken}" itself. Give your value another name.`);
  // A toolbox keeps callers' keys and caches apart only for tools that inject the application's context.
  const knowsCaller = Object.values(inject as Injections).some((key) => key?.source === "host");
  if (clientFor !== undefined && (typeof clientFor !== "function" || !knowsCaller)) {
    throw new SetupError(
      "clientFor must be a function of injected values, as in { inject: { user: fromContext() }, clientFor: ({ user }) => ... }.",
    );
  }
}

function importAll(client: Client, listed: readonly unknown[], options: McpToolsOptions): McpTool[] {
  const { onSkip = warn } = options;
  const tools = new Map<unknown, McpTool>();
  for (const each of listed) {
    const name = (each as { name?: unknown } | null)?.name;
    try {
      if (tools.has(name)) throw new Unusable("An earlier tool has the same name.");
      tools.set(name, importTool(client, each, options));
    } catch (thrown) {
      if (!(thrown instanceof Unusable)) throw thrown;
      onSkip({ name: typeof name === "string" ? name : "", reason: thrown.message });
    }
  }
  return [...tools.values()];
}

function warn(skipped: { name: string; reason: string }): void {
  console.warn("mcpTools() left a tool out: %s", visibleJson(skipped));
}
