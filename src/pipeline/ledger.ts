import { type CallRecord, encode } from "../journal/records.js";
import { storeResult } from "../journal/stored-result.js";
import type { ToolResult } from "../protocol/result.js";
import type { RecordState, Store } from "../protocol/store.js";
import { actorOf } from "./actor.js";
import type { Call } from "./call.js";
import { within } from "./waiting.js";

/** What is kept of a call. It holds the actor's string and never the context. */
export function recordOf(call: Call, result?: ToolResult): CallRecord {
  const isRoot = call.root === call;
  return {
    kind: "call",
    actor: actorOf(call, "A key"),
    name: call.name,
    callId: call.callId,
    input: call.input,
    at: call.claim?.at ?? Date.now(),
    runId: call.link?.runId,
    once: call.tool.once,
    approvals: isRoot ? call.knownFamily?.approvals : undefined,
    pause: call.hasPaused ? { arguments: call.sent, siblings: result ? {} : finishedSiblings(call) } : undefined,
    result: result && storeResult(result),
  };
}

function finishedSiblings({ family }: Call): NonNullable<CallRecord["pause"]>["siblings"] {
  return Object.fromEntries(Array.from(family.siblings, ([path, result]) => [path, storeResult(result)]));
}

/** Replaces the record that the call last saw. Gives `false` if another has written since. */
export async function write(call: Call, state: RecordState, record: CallRecord): Promise<boolean> {
  const next = encode(call.key, state, record);
  call.proposed = next.revision;
  const written = await (call.store as Store).put(next, call.stored?.revision);
  if (written) call.stored = next;
  return written;
}

/** Bounds a wait for the store. A memory store answers within microtasks, and needs no timer. */
export function fromStore<T>(call: Call, work: Promise<T>, signals: readonly AbortSignal[] = call.lineage.signals): Promise<T> {
  return call.store?.durable ? within(work, signals, call.patience, "its store, so it did not run") : work;
}
