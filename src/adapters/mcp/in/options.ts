import type { Tool } from "../../../tool/built-tool.js";
import type { ToolOptions } from "../../../tool/definition.js";
import type { ListedTool } from "../peer-types.js";

type Overlay = ToolOptions<Record<string, unknown>>;

export type McpToolsOptions = Pick<Overlay, "approval" | "timeout"> & {
  /** Goes, as it is, in front of every name. */
  prefix?: string;
  /** Takes `effect` from the server's `readOnlyHint` and `idempotentHint`. */
  trustAnnotations?: boolean;
  /** Options for one tool, given it as the server listed it. They win over the rest. */
  override?: (tool: ListedTool) => (Overlay & { description?: string }) | undefined;
  /** Gets the whole new list each time that the server's changes. */
  onChange?: (tools: Tool<unknown, unknown>[]) => unknown;
  /** Hears of each tool that cannot be used. The default is `console.warn`. */
  onSkip?: (skipped: { name: string; reason: string }) => void;
  /** Hears why a changed list could not be fetched. The default is `console.error`. */
  onError?: (error: unknown) => void;
  /** Stops the listing, and `onChange`. */
  signal?: AbortSignal;
};
