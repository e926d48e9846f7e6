import type { HostValues, InjectedValues, Injections, NoContext, Tool, ToolOptions } from "../../../core.js";
import type { Awaitable } from "../../../protocol/awaitable.js";
import type { Client, ListedTool } from "../peer-types.js";

type Overlay<Inject extends Injections> = ToolOptions<
  Record<string, unknown>,
  unknown,
  InjectedValues<Inject>,
  HostValues<Inject>
>;

export type McpTool<Inject extends Injections = NoContext> = Tool<unknown, unknown, HostValues<Inject>>;

export type McpToolsOptions<Inject extends Injections = NoContext> = Pick<
  Overlay<NoInfer<Inject>>,
  "approval" | "timeout"
> & {
  /** Goes, as it is, in front of every name. */
  prefix?: string;
  /** Takes `effect` from the server's `readOnlyHint` and `idempotentHint`. */
  trustAnnotations?: boolean;
  /** The context that every tool receives, for `clientFor` and `approval`. */
  inject?: Inject;
  /** Gives the connected client that makes a call, such as one with the caller's own token. */
  clientFor?: (values: InjectedValues<NoInfer<Inject>>) => Awaitable<Client>;
  /** Options for one tool, given it as the server listed it. They win over the rest. */
  override?: (tool: ListedTool) => (Overlay<NoInfer<Inject>> & { description?: string }) | undefined;
  /** Gets the whole new list of tools each time that the server's list changes. */
  onChange?: (tools: McpTool<NoInfer<Inject>>[]) => unknown;
  /** Hears of each tool that cannot be used. The default is `console.warn`. */
  onSkip?: (skipped: { name: string; reason: string }) => void;
  /** Hears why a changed list could not be fetched. The default is `console.error`. */
  onError?: (error: unknown) => void;
  /** Stops the listing, and `onChange`. */
  signal?: AbortSignal;
};
