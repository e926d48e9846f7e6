import { restoreResult, type StoredResult, storeResult } from "../journal/stored-result.js";
import type { Message, ModelReply, ToolMessage } from "../protocol/model.js";
import type { ToolResult } from "../protocol/result.js";
import type { RunState } from "../protocol/run.js";
import type { Patch } from "./patch.js";

/** One thing that happened in a run. Applying a run's entries in order rebuilds it. */
export type RunEntry =
  | { type: "start"; messages: Message[]; state: RunState }
  | { type: "reply"; reply: ModelReply }
  | { type: "changes"; patches: Patch[] }
  /** `direct` is the position of the result that ends the run. */
  | { type: "results"; results: ToolResult[]; direct?: number };

type NamedResult = StoredResult & { callId: string; name: string };

/** Gives the entry with each result in it changed. */
function mapResults<From, To>(entry: RunEntry, change: (result: From) => To): unknown {
  const changeAll = (holder: Pick<ToolMessage, "results">): unknown => ({
    ...holder,
    results: (holder.results as From[]).map(change),
  });
  if (entry.type === "results") return changeAll(entry);
  if (entry.type !== "start") return entry;
  return {
    ...entry,
    messages: entry.messages.map((message) => (message.role === "tool" ? changeAll(message) : message)),
  };
}

export function encodeEntry(entry: RunEntry): string {
  return JSON.stringify(
    mapResults(entry, (result: ToolResult) => ({ callId: result.callId, name: result.name, ...storeResult(result) })),
  );
}

export function decodeEntry(text: string): RunEntry {
  return mapResults(JSON.parse(text) as RunEntry, (result: NamedResult) =>
    restoreResult(result, result.callId, result.name),
  ) as RunEntry;
}
