import { SetupError } from "../../../protocol/errors.js";
import type { Tool } from "../../../tool/built-tool.js";
import { checkOptionNames } from "../option-names.js";
import type { Client } from "../peer-types.js";
import { visibleJson } from "../visible.js";
import { followChanges } from "./changes.js";
import { importTool, Unusable } from "./import-tool.js";
import { listAll } from "./listing.js";
import type { McpToolsOptions } from "./options.js";

export type { McpToolsOptions };

const NAMES = [
  "prefix",
  "trustAnnotations",
  "approval",
  "timeout",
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
export async function mcpTools(client: Client, options: McpToolsOptions = {}): Promise<Tool<unknown, unknown>[]> {
  if (typeof client?.callTool !== "function")
    throw new SetupError("mcpTools() takes a Client of @modelcontextprotocol/client.");
  if (!client.transport)
    throw new SetupError("mcpTools() needs a connected client. Call await client.connect(transport) first.");
  checkOptionNames("mcpTools()", options, NAMES);
  const load = async (): Promise<Tool<unknown, unknown>[]> =>
    importAll(client, await listAll(client, options.signal), options);
  return options.onChange ? followChanges(client, load, options) : load();
}

function importAll(client: Client, listed: readonly unknown[], options: McpToolsOptions): Tool<unknown, unknown>[] {
  const { onSkip = warn } = options;
  const tools = new Map<unknown, Tool<unknown, unknown>>();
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
