import { SetupError } from "../protocol/errors.js";
import type { Store } from "../protocol/store.js";
import { CallHandle, changeCall } from "./call-handle.js";
import { writeExact } from "./exact-value.js";
import type { Seen } from "./handle.js";
import { workerKeyOf } from "./keys.js";
import { isCall, listRecords } from "./listing.js";
import type { CallRecord } from "./records.js";
import type { StoredResult } from "./stored-result.js";

/** A keyed write that started and may or may not have happened. */
export type UnknownOutcome = {
  /** The call's `idempotencyKey`, by which the service downstream may know it. */
  id: string;
  actor: string;
  name: string;
  input: unknown;
  /** When it started, in milliseconds since the epoch. */
  at: number;
};

/** What you found out about a write. If it happened, a repeat gets `value`. If not, a repeat runs the tool. */
export type Settlement = ({ happened: true; value?: unknown } | { happened: false }) & { by?: string; reason?: string };

export const CONFIRMED = "The call was confirmed to have succeeded.";

/** A write whose process died stays `running` until a repeat finds it, and there may never be one. */
function isInDoubt(seen: Seen<CallRecord> | undefined): seen is Seen<CallRecord> {
  return seen?.state === "unknown" ? !seen.record.blockedBy : seen?.lapsed === true && seen.record.once;
}

export async function unknownOutcomes(store: Store): Promise<UnknownOutcome[]> {
  const listed = [...(await listRecords(store, "running")), ...(await listRecords(store, "unknown"))];
  const byKey = new Map(listed.filter(isCall).flatMap((each) => (isInDoubt(each) ? [[each.key, each.record]] : [])));
  // A queued write has its caller's record and its worker's, and is one write.
  for (const key of byKey.keys()) byKey.delete(workerKeyOf(key));
  const outcomes: UnknownOutcome[] = [];
  for (const [id, record] of byKey) {
    const { actor, name, at } = record;
    outcomes.push({ id, actor, name, input: await inputOf(store, record), at });
  }
  return outcomes.sort((a, b) => a.at - b.at);
}

/** A step of an outermost call leaves its input to that call's record. */
async function inputOf(store: Store, record: CallRecord): Promise<unknown> {
  const root = record.input === null && record.root ? await new CallHandle(store, record.root).read() : undefined;
  return inputThatRan(root?.record ?? record);
}

export function inputThatRan({ input, approvals }: CallRecord): unknown {
  const approval = approvals?.findLast(({ path, decision }) => path === "" && decision);
  return approval?.decision?.input ?? approval?.input ?? input;
}

/** Gives the call's record, with the input that ran. */
export async function settle(store: Store, id: string, settlement: Settlement): Promise<CallRecord> {
  if (typeof settlement?.happened !== "boolean") {
    throw new SetupError("A settlement needs { happened: true } or { happened: false }.");
  }
  const seen = /^[0-9a-f]{32}$/.test(id) ? await new CallHandle(store, id).read() : undefined;
  // The worker's first, so that no repeat finds the caller's key free and the worker's still in doubt.
  if (isInDoubt(seen)) await settleRecord(store, workerKeyOf(id), settlement);
  if (!seen || !(await settleRecord(store, id, settlement))) {
    throw new SetupError(
      `There is no unknown outcome ${JSON.stringify(id)}: it may be settled already. See unknownOutcomes().`,
    );
  }
  if (seen.record.root) await unblock(store, seen.record.root);
  return { ...seen.record, input: await inputOf(store, seen.record) };
}

function settleRecord(store: Store, key: string, settlement: Settlement): Promise<boolean> {
  const { happened, by, reason } = settlement;
  const result = settlement.happened ? resultOf(settlement.value) : undefined;
  return changeCall(store, key, (seen) =>
    isInDoubt(seen) ? { type: "settle", settlement: { happened, by, reason, at: Date.now() }, result } : undefined,
  );
}

/** Only the tool's `toModel` knows what a model may see of the value, so its content is written when it replays. */
function resultOf(value: unknown): StoredResult {
  const content = [{ type: "text", text: CONFIRMED } as const];
  return { status: "ok", content, artifact: JSON.stringify(value), exact: writeExact(value), repairs: [] };
}

/** Lets a call go on once none of the steps that blocked it is in doubt. Gives whether it did. */
export function unblock(store: Store, key: string): Promise<boolean> {
  return changeCall(store, key, async (seen) => {
    if (seen?.state !== "unknown" || !seen.record.blockedBy) return undefined;
    const steps = await Promise.all(seen.record.blockedBy.map((step) => new CallHandle(store, step).read()));
    return steps.some((step) => step?.state === "unknown" || step?.state === "running")
      ? undefined
      : { type: "unblock" };
  });
}
