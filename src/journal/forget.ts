import { SetupError } from "../protocol/errors.js";
import { uniqueId } from "../protocol/ids.js";
import type { Store, StoredRecord } from "../protocol/store.js";
import { nestedRunKeyOf, runKeyOf } from "./keys.js";
import { findStored } from "./listing.js";
import { type AnyRecord, type CallRecord, decode, encode, ownerLabel } from "./records.js";

const FORGOTTEN =
  "This call was made before, and its record has since been erased. It may have taken effect. Do not repeat it without checking first.";

/** All that stays of a write that started: enough to keep its key from starting it again. */
const TOMBSTONE: CallRecord = {
  kind: "call",
  actor: "",
  name: "",
  callId: "",
  input: null,
  at: 0,
  once: true,
  isForgotten: true,
  result: {
    status: "error",
    content: [{ type: "text", text: FORGOTTEN }],
    error: { code: "outcome_unknown", message: FORGOTTEN },
  },
};

type Erasable = Store & Required<Pick<Store, "find" | "erase">>;

/** Erases all that a store holds of one actor. If it fails midway, calling it again finishes the work. */
export async function forget(given: Store, actor: string): Promise<void> {
  if (typeof actor !== "string" || actor === "")
    throw new SetupError("forget() takes an actor's string, as the toolbox's actor gives it.");
  if (!given.find || !given.erase) {
    throw new SetupError(
      "forget() needs a store that has find() and erase(), as the memory, SQLite and PostgreSQL stores do.",
    );
  }
  const store = given as Erasable;
  const owned = new Map<string, StoredRecord>();
  const runKeys = new Set<string>();
  for await (const stored of findStored(store, { owner: ownerLabel(actor) })) {
    const record = decode<AnyRecord>(stored);
    if (!("actor" in record) || record.actor !== actor) continue;
    owned.set(stored.key, stored);
    if (record.kind !== "call") continue;
    // A format 1 run names no actor, and can be found only through its calls.
    if (record.runId !== undefined) runKeys.add(runKeyOf(actor, record.runId));
    if (!record.once) runKeys.add(nestedRunKeyOf(stored.key));
  }
  const unnamed: StoredRecord[] = [];
  for (const key of runKeys)
    unnamed.push(...(owned.has(key) ? [] : [await store.get(key)].filter((run) => run !== undefined)));

  // Those come first, since nothing would lead to them once their calls are gone.
  const all = [...unnamed, ...owned.values()];
  for (const stored of all) refuseIfRunning(stored);
  for (const stored of all) await eraseRecord(store, stored);
}

function refuseIfRunning({ state, lapsed }: StoredRecord): void {
  if (state === "running" && !lapsed)
    throw new SetupError("A call or a run of this actor is still running. Call forget() again when it has ended.");
}

async function eraseRecord(store: Erasable, first: StoredRecord): Promise<void> {
  for (let stored: StoredRecord | undefined = first; stored; stored = await store.get(first.key)) {
    refuseIfRunning(stored);
    const { key, revision } = stored;
    const tombstone = { key, revision: uniqueId(), state: "finished", data: encode(TOMBSTONE) } as const;
    if (await (mayHaveWritten(stored) ? store.erase(tombstone, revision) : store.remove(key, revision))) return;
  }
}

function mayHaveWritten(stored: StoredRecord): boolean {
  const record = decode<AnyRecord>(stored);
  if (record.kind !== "call" || record.isRead) return false;
  const { result, isMidway, approvals } = record;
  // A client may have run its tool, and in format 1 only an approval below a call shows that it was entered.
  if (isMidway || stored.state === "running" || approvals?.some(({ kind, path }) => kind ?? path)) return true;
  return result !== undefined && (result.status !== "error" || result.error.code !== "denied");
}
