import { SetupError } from "../protocol/errors.js";
import type { Store, StoredRecord } from "../protocol/store.js";
import { workerKeyOf } from "./keys.js";
import { type CallRecord, decode, encode, freeKey, listCalls } from "./records.js";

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

/** What the host found out. If the write happened, repeats replay `value`; if not, its key is free again. */
export type Settlement = ({ happened: true; value?: unknown } | { happened: false }) & { by?: string; reason?: string };

export async function unknownOutcomes(store: Store): Promise<UnknownOutcome[]> {
  // A write whose process died stays `running` until a repeat finds it, and there may never be one.
  const lost = (await listCalls(store, "running")).filter(({ lapsed, record }) => lapsed && record.once);
  const byKey = new Map([...lost, ...(await listCalls(store, "unknown"))].map(({ key, record }) => [key, record]));
  // A queued write has its caller's record and its worker's, and is one write.
  for (const key of byKey.keys()) byKey.delete(workerKeyOf(key));
  return Array.from(byKey, ([id, { actor, name, input, at }]) => ({ id, actor, name, input, at })).sort(
    (a, b) => a.at - b.at,
  );
}

export async function settle(store: Store, id: string, settlement: Settlement): Promise<void> {
  if (typeof settlement?.happened !== "boolean") {
    throw new SetupError("A settlement needs { happened: true } or { happened: false }.");
  }
  // The worker's first, so that no repeat finds the caller's key free and the worker's still in doubt.
  const isKey = /^[0-9a-f]{32}$/.test(id);
  if (isKey && isInDoubt(await store.get(id))) await settleRecord(store, workerKeyOf(id), settlement);
  if (isKey && (await settleRecord(store, id, settlement))) return;
  throw new SetupError(
    `There is no unknown outcome ${JSON.stringify(id)}: it may be settled already. See unknownOutcomes().`,
  );
}

function isInDoubt(stored: StoredRecord | undefined): stored is StoredRecord {
  const found = stored && decode(stored);
  return found?.kind === "call" && (stored?.state === "unknown" || (stored?.lapsed === true && found.once));
}

async function settleRecord(store: Store, id: string, settlement: Settlement): Promise<boolean> {
  const { happened, by, reason } = settlement;
  for (;;) {
    const stored = await store.get(id);
    if (!isInDoubt(stored)) return false;
    const found = decode<CallRecord>(stored);
    const record: CallRecord = { ...found, result: undefined, settlement: { happened, by, reason, at: Date.now() } };
    const written = settlement.happened
      ? store.put(encode(id, "finished", { ...record, result: resultOf(settlement.value) }), stored.revision)
      : freeKey(store, id, stored.revision, record);
    if (await written) return true;
  }
}

function resultOf(value: unknown): CallRecord["result"] {
  const artifact = JSON.stringify(value) as string | undefined;
  const text = (typeof value === "string" ? value : artifact) || "The call was confirmed to have succeeded.";
  return { status: "ok", content: [{ type: "text", text }], artifact, repairs: [] };
}
