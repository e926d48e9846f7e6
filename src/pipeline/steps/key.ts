import { isOpen } from "../../journal/approvals.js";
import { keepLease, pollDelay } from "../../journal/lease.js";
import { type CallRecord, decode, encode, freeKey } from "../../journal/records.js";
import { restoreResult, storeResult } from "../../journal/stored-result.js";
import type { Awaitable } from "../../protocol/awaitable.js";
import { canonicalJson } from "../../protocol/canonical-json.js";
import type { ToolResult } from "../../protocol/result.js";
import type { Store, StoredRecord } from "../../protocol/store.js";
import { actorOf } from "../actor.js";
import type { Call } from "../call.js";
import { fromStore, isUnknown, recordOf, write } from "../ledger.js";
import { replayOf } from "../replay.js";
import { failure, pending, unknownOutcome } from "../results.js";
import { sleep, Stop } from "../waiting.js";
import { denialOf, deniedForChangedInput } from "../denial.js";

type Outcome = ToolResult | undefined;

/** Another process wrote the record in between, so it must be read again. */
const AGAIN = Symbol("again");

export function lookUpKey(call: Call): Awaitable<Outcome> {
  // Middleware may send a call through again. A record that the last pass only read is not this one's to replace.
  call.stored = undefined;
  const earlier = call.root === call ? undefined : call.family.siblings.get(call.path);
  if (earlier) return learn(call, replayOf(call, earlier));
  if (!call.keyed) return undefined;
  // A claim finds an earlier record too, so where nothing asks or waits before it, one trip to the store is saved.
  const { approval, cache, lock } = call.tool;
  if (lock) return inOrderOfArrival(call);
  return approval || cache || call.resumed || (call.store?.durable && call.entry.slots?.isFull)
    ? consultRecord(call)
    : undefined;
}

const latestLookUps = new WeakMap<Store, Promise<unknown>>();

/** A store may answer out of order, and calls must reach a lock in the order that they came. */
function inOrderOfArrival(call: Call): Promise<Outcome> {
  const store = call.store as Store;
  const answer = fromStore(call, store.get(call.key));
  const inOrder = Promise.allSettled([latestLookUps.get(store), answer]).then(() => {});
  latestLookUps.set(store, inOrder);
  return inOrder.then(() => answer).then((stored) => (stored ? consultRecord(call) : learn(call, undefined)));
}

export function claimKey(call: Call): Promise<Outcome> | undefined {
  return call.keyed ? claim(call) : undefined;
}

async function claim(call: Call): Promise<Outcome> {
  const store = call.store as Store;
  for (;;) {
    const record = recordOf(call);
    const next = encode(call.key, "running", record);
    const writing = store.put(next, call.stored?.revision);
    let isClaimed: boolean;
    try {
      isClaimed = await fromStore(call, writing);
      // A claim that was this slow may have lapsed and been settled already, or would lapse before its first renewal.
      if (isClaimed && Date.now() - record.at > store.lease / 2) {
        isClaimed = await fromStore(call, store.renew(next.key, next.revision));
      }
    } catch (thrown) {
      // The claim may have been written, or may yet be. The tool never started, so its key should not stay taken.
      const abandon = (): Promise<unknown> => freeKey(store, next.key, next.revision, record);
      writing.then(abandon, abandon).catch(() => {});
      throw thrown;
    }
    if (isClaimed) {
      call.stored = next;
      call.claim = record;
      call.onEnd(keepLease(store, next));
      if (call.root.afterClaim) await call.root.afterClaim(call);
      return undefined;
    }
    const result = await consultRecord(call);
    if (result) return result;
  }
}

/** Gives the result that the key's record holds or comes to hold, or nothing if this call may take the key. */
export async function consultRecord(call: Call): Promise<Outcome> {
  const deadline = Date.now() + call.tool.timeout;
  for (let looks = 0; ; looks++) {
    const stored = await fromStore(call, (call.store as Store).get(call.key));
    call.stored = stored;
    const outcome = stored && (await meet(call, stored, decode<CallRecord>(stored)));
    if (outcome !== AGAIN) return learn(call, outcome);
    const left = deadline - Date.now();
    if (left <= 0)
      throw new Stop("timeout", "an earlier call with the same key, which is still running. Do not repeat it");
    await sleep(Math.min(pollDelay(looks), left), call.lineage.signals);
  }
}

/** Notes what the key has shown of earlier entries. */
function learn(call: Call, outcome: Outcome): Outcome {
  call.mayHaveRun = outcome !== undefined && (outcome.status === "ok" || isUnknown(outcome));
  return outcome;
}

async function meet(call: Call, stored: StoredRecord, record: CallRecord): Promise<Outcome | typeof AGAIN> {
  const isSameInput = canonicalJson(record.input) === canonicalJson(call.input);
  if (record.name === call.name && isSameInput) call.settlement = record.settlement;
  // The key is free, and its record only says who freed it.
  if (stored.state === "finished" && !record.result) return undefined;
  const isSameRequest =
    stored.state === "waiting" && canonicalJson(record.pause?.arguments) === canonicalJson(call.sent);
  if (record.name !== call.name || !(isSameInput || isSameRequest || call.resumed)) {
    return failure(
      call,
      "key_conflict",
      `This call's key was already used for another tool or other arguments, so "${call.name}" did not run.`,
    );
  }
  // A framework's key is not scoped to an actor, so that a second actor cannot use one approval again.
  if (record.actor !== actorOf(call, "A key")) {
    return failure(
      call,
      "key_conflict",
      `This call's key was already used for another caller, so "${call.name}" did not run.`,
    );
  }
  if (record.result) return replayOf(call, restoreResult(record.result, call.callId, call.name));
  if (stored.state === "running" && !stored.lapsed) return AGAIN;

  if (call.root === call) adopt(call, record);
  if (stored.state === "running" && record.once) {
    const result = unknownOutcome(call, "was lost while it ran");
    return (await write(call, "unknown", { ...record, result: storeResult(result) })) ? result : AGAIN;
  }
  if (!record.approvals?.length) return undefined;

  const own = record.approvals.find(({ path }) => path === "");
  const denial = isSameInput ? own && denialOf(call, own) : deniedForChangedInput(call);
  if (denial) return (await write(call, "finished", { ...record, result: storeResult(denial) })) ? denial : AGAIN;
  const open = record.approvals.find(isOpen);
  return open && pending(call, open);
}

/** Takes over the decisions and the finished siblings of an earlier entry. */
function adopt(call: Call, { approvals, pause }: CallRecord): void {
  if (approvals) call.family.approvals = approvals;
  call.hasPaused = pause !== undefined;
  for (const [path, stored] of Object.entries(pause?.siblings ?? {}))
    call.family.siblings.set(path, restoreResult(stored, "", ""));
}
