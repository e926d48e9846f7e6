import { type CallRecord, encode, FORMAT } from "../journal/records.js";
import { storeResult } from "../journal/stored-result.js";
import type { ToolResult } from "../protocol/result.js";
import type { RecordState, Store } from "../protocol/store.js";
import { actorOf } from "./actor.js";
import type { Call } from "./call.js";
import { within } from "./waiting.js";

/** What is kept of a call. It holds the actor's string and never the context. */
export function recordOf(call: Call, result?: ToolResult): CallRecord {
  const isRoot = call.root === call;
  // An unknown outcome can be settled and the call entered again, and its siblings must then still replay.
  const isOver = result !== undefined && !isUnknown(result);
  return {
    format: FORMAT,
    kind: "call",
    actor: actorOf(call, "A key"),
    name: call.name,
    callId: call.callId,
    input: call.input,
    at: call.claim?.at ?? Date.now(),
    runId: call.link?.runId,
    once: call.tool.once,
    approvals: isRoot ? call.knownFamily?.approvals : undefined,
    pause: call.hasPaused ? { arguments: call.sent, siblings: isOver ? {} : finishedSiblings(call) } : undefined,
    result: result && storeResult(result),
    settlement: call.settlement,
  };
}

export function isUnknown(result: ToolResult): boolean {
  return result.status === "error" && result.error.code === "outcome_unknown";
}

function finishedSiblings({ family }: Call): NonNullable<CallRecord["pause"]>["siblings"] {
  return Object.fromEntries(Array.from(family.siblings, ([path, result]) => [path, storeResult(result)]));
}

/** Replaces the record that the call last saw. Gives `false` if another has written since. */
export async function write(
  call: Call,
  state: RecordState,
  record: CallRecord,
  signals?: readonly AbortSignal[],
): Promise<boolean> {
  const next = encode(call.key, state, record);
  // The wait ends here, so that an answer which comes too late cannot change what a later pass of the call sees.
  const written = await fromStore(call, (call.store as Store).put(next, call.stored?.revision), signals);
  if (written) call.stored = next;
  return written;
}

/** Bounds a wait for the store. A memory store answers within microtasks, and needs no timer. */
export function fromStore<T>(
  call: Call,
  work: Promise<T>,
  signals: readonly AbortSignal[] = call.lineage.signals,
): Promise<T> {
  return call.store?.durable ? within(work, signals, call.patience, "its store, so it did not run") : work;
}
