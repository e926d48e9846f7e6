import { restoreResult, storeResult } from "../../core.js";
import type { ToolResult } from "../../protocol/result.js";

/** A result that can be written as JSON. As in a store, an artifact that cannot be is left out. */
export function resultAsJson(result: ToolResult): ToolResult {
  if (result.status === "pending") return result;
  const plain = restoreResult(storeResult(result), result.callId, result.name);
  return result.replayed ? { ...plain, replayed: true } : plain;
}
