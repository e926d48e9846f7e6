import { freeKey } from "../../journal/records.js";
import type { Awaitable } from "../../protocol/awaitable.js";
import type { ToolResult } from "../../protocol/result.js";
import type { Store, StoreRecord } from "../../protocol/store.js";
import type { Call } from "../call.js";
import { fromStore, isUnknown, recordOf, write } from "../ledger.js";
import { copyOf } from "../replay.js";
import { failureFrom } from "../results.js";

export function record(call: Call, result: ToolResult): Awaitable<ToolResult> {
  // A keyed sibling's unknown outcome is left to its own record, where the host can settle it.
  const isRemembered = call.root !== call && isKept(call, result) && !(call.keyed && isUnknown(result));
  if (isRemembered) call.family.siblings.set(call.path, copyOf(result));
  const pausesHere = result.status === "pending" && call.started && call.root === call;
  if (pausesHere) return storePause(call, result);
  // A cached read has claimed nothing, but its key must give the same result after the cache has moved on.
  const isCacheHit = call.keyed && result.replayed === true && call.tool.cache !== undefined && !call.stored;
  // A run's call that needed no claim must still be there for the host to settle.
  const isUnclaimedDoubt = !call.keyed && call.keyParts !== undefined && isUnknown(result);
  return call.claim || isCacheHit || isUnclaimedDoubt ? storeResult(call, result) : result;
}

/** Whether a repeat gets this result, rather than running again. */
function isKept(call: Call, result: ToolResult): boolean {
  if (result.status !== "error") return result.status === "ok";
  const { code } = result.error;
  if (code === "outcome_unknown" || code === "denied") return true;
  return call.tool.effect === "write" && (call.started || result.replayed === true);
}

async function storeResult(call: Call, result: ToolResult): Promise<ToolResult> {
  try {
    // Changes first, so that a replayed result never lacks them. If they cannot be stored, the run fails at the step's end.
    const saving = call.link?.saveChanges();
    if (saving) await saving.catch(() => {});
    await settleKey(call, result);
  } catch {
    // The caller still gets the value. The claim stays and lapses, so a repeat of a write gets `outcome_unknown`.
  }
  call.claim = undefined;
  call.stored = undefined;
  return result;
}

function settleKey(call: Call, result: ToolResult): Promise<boolean> {
  if (isKept(call, result)) return write(call, isUnknown(result) ? "unknown" : "finished", recordOf(call, result), []);
  const { revision } = call.stored as StoreRecord;
  return fromStore(call, freeKey(call.store as Store, call.key, revision, recordOf(call)), []);
}

/** A pause that was not stored could never be resumed, so here a failing store fails the call. */
async function storePause(call: Call, result: ToolResult): Promise<ToolResult> {
  call.hasPaused = true;
  try {
    if (await write(call, "waiting", recordOf(call), [])) return result;
    throw new Error("The call lost its lease before its pause could be stored.");
  } catch (thrown) {
    return failureFrom(call, thrown);
  } finally {
    call.claim = undefined;
  }
}
