import type { ApprovalRequest, Decision } from "../protocol/approval.js";
import { SetupError } from "../protocol/errors.js";
import { uniqueId } from "../protocol/ids.js";
import type { RecordState, Store, StoreRecord } from "../protocol/store.js";
import type { StoredResult } from "./stored-result.js";

export const FORMAT = 1;

/** `path` is empty for the call's own approval, and else names the sibling that asked. */
export type StoredApproval = ApprovalRequest & { path: string; decision?: Decision & { at: number } };

/** All that is kept of one keyed call. Its approvals live in it, so that one write decides, claims or settles. */
export type CallRecord = {
  format: number;
  kind: "call";
  actor: string;
  name: string;
  callId: string;
  /** The repaired JSON, as middleware left it. */
  input: unknown;
  at: number;
  runId?: string;
  /** Entering it again after a crash could do its work twice. */
  once: boolean;
  approvals?: StoredApproval[];
  /** Present once the call has paused: what a resume starts from. */
  pause?: { arguments: unknown; siblings: Record<string, StoredResult> };
  result?: StoredResult;
  settlement?: { happened: boolean; by?: string; reason?: string; at: number };
};

/** The head of an agent's run. Its steps are in the record's log. */
export type RunRecord = { format: number; kind: "run" };

export const RUN_RECORD: RunRecord = { format: FORMAT, kind: "run" };

export function encode(key: string, state: RecordState, record: CallRecord | RunRecord): StoreRecord {
  return { key, state, revision: uniqueId(), data: JSON.stringify(record) };
}

export function decode<Kind extends CallRecord | RunRecord = CallRecord | RunRecord>({ key, data }: StoreRecord): Kind {
  const record = JSON.parse(data) as Kind;
  if (record.format > FORMAT) {
    throw new SetupError(
      `Record ${key} has format ${record.format}, and this Toolhaft reads up to ${FORMAT}. Upgrade Toolhaft.`,
    );
  }
  return record;
}

/** The call records in one state. */
export async function listCalls(
  store: Store,
  state: Exclude<RecordState, "finished">,
): Promise<{ key: string; lapsed: boolean; record: CallRecord }[]> {
  return (await store.list(state)).flatMap((stored) => {
    const record = decode(stored);
    return record.kind === "call" ? [{ key: stored.key, lapsed: stored.lapsed, record }] : [];
  });
}

/** Gives a key up. The record stays if it holds a pause, whose approval still stands, or says who settled the call. */
export function freeKey(store: Store, key: string, revision: string, record: CallRecord): Promise<boolean> {
  if (!record.pause && !record.settlement) return store.remove(key, revision);
  return store.put(encode(key, record.pause ? "waiting" : "finished", record), revision);
}
