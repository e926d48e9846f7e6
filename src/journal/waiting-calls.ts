// What a paused call waits for is spread over its own record and those of the calls below it.
import { DAY, type Pause } from "../protocol/pause.js";
import type { RecordState, Store } from "../protocol/store.js";
import { CallHandle, changeCall } from "./call-handle.js";
import { type Patience, RecordHandle } from "./handle.js";
import { Journal } from "./journal.js";
import { keyAt, nestedRunKeyOf } from "./keys.js";
import { describePause } from "./pauses.js";
import {
  type CallRecord,
  currentPauses,
  hasPausedOnWorker,
  isOpen,
  orderOf,
  type RunRecord,
  type StoredPause,
} from "./records.js";

/** Every store keeps a waiting record this long. Only one that has `find` can be asked to keep it longer. */
export const SURE_RETENTION = 7 * DAY;

/** The pauses of an outermost call that has nothing to go on with, or nothing if entering it could change anything. */
export async function stillOpenPauses(root: CallHandle, journal: Journal): Promise<Pause[] | undefined> {
  const { seen, store, key, patience } = root;
  if (seen?.state !== "waiting") return undefined;
  const own = currentPauses(seen);
  if (own.length > 0) {
    const open = own.filter(isOpen);
    return open.length > 0 ? open.map((pause) => describePause(seen.record, pause)) : undefined;
  }
  if ((seen.record.dueAt ?? 0) <= Date.now()) return undefined;

  const paused = journal.unfinishedBelow("").filter(({ hasPaused }) => hasPaused);
  const below = await Promise.all(paused.map(({ path }) => new CallHandle(store, keyAt(key, path), patience).read()));
  if (below.some((step) => step && hasPausedOnWorker(step.record))) return undefined;
  const pauses = below.flatMap((step) => (step ? currentPauses(step).map((pause) => ({ step, pause })) : []));
  if (pauses.length === 0 || !pauses.every(({ pause }) => isOpen(pause))) return undefined;
  return pauses.map(({ step, pause }) => describePause(step.record, pause));
}

/** The same, for a call that is known only by its key. */
export async function stillOpenPausesAt(store: Store, key: string, patience: Patience): Promise<Pause[] | undefined> {
  const root = new CallHandle(store, key, patience);
  return stillOpenPauses(root, await journalOf(root));
}

async function storedPausesAt(store: Store, key: string, patience: Patience) {
  const root = new CallHandle(store, key, patience);
  const paused = (await journalOf(root)).allSteps().filter(({ hasPaused }) => hasPaused);
  const below = await Promise.all(paused.map(({ path }) => new CallHandle(store, keyAt(key, path), patience).read()));
  return [root.seen, ...below]
    .flatMap((seen) => seen?.record.approvals?.map((pause) => ({ ...seen, pause })) ?? [])
    .sort((a, b) => orderOf(a.pause) - orderOf(b.pause));
}

/** Every pause that a call or one below it has had, answered or not, oldest first. `keep` narrows that. */
export async function allPausesAt(
  store: Store,
  key: string,
  patience: Patience,
  keep: (pause: StoredPause, state: RecordState) => boolean = () => true,
): Promise<Pause[]> {
  return (await storedPausesAt(store, key, patience))
    .filter(({ pause, state }) => keep(pause, state))
    .map(({ record, pause }) => describePause(record, pause));
}

/** A pause with what became of it. `isNested` says that it is a step's or a nested call's, and not the call's own. */
export type AskedPause = Pause & Pick<StoredPause, "answer" | "decision"> & { isOpen: boolean; isNested: boolean };

/** Every pause of a call, as a user interface shows it. */
export async function askedAt(store: Store, key: string, patience: Patience): Promise<AskedPause[]> {
  return (await storedPausesAt(store, key, patience)).map(({ record, state, pause }) => ({
    ...describePause(record, pause),
    answer: pause.answer,
    decision: pause.decision,
    isOpen: state === "waiting" && !pause.isPassed && isOpen(pause),
    isNested: record.root !== undefined,
  }));
}

export async function journalOf(root: CallHandle): Promise<Journal> {
  const journal = new Journal();
  await root.read();
  await journal.load(root);
  return journal;
}

/** Takes a nested call's pause off the lists. Its record keeps any answer, in case its parent asks again after all. */
export async function withdraw(store: Store, key: string, patience?: Patience): Promise<void> {
  await changeCall(store, key, (seen) => (seen?.state === "waiting" ? { type: "release" } : undefined), patience);
}

/** Takes the pauses of an outermost call, and of all the calls below it, off the lists. */
export async function withdrawAll(store: Store, rootKey: string, patience: Patience): Promise<void> {
  const steps = (await journalOf(new CallHandle(store, rootKey, patience))).unfinishedBelow("");
  for (const key of [...steps.map(({ path }) => keyAt(rootKey, path)), rootKey]) await withdraw(store, key, patience);
}

/**
 * Keeps a paused call, and all that waits below it, until the longest pause beside it has ended. A short pause would
 * else be cleared with its answer, while nobody has had a reason to resume the call.
 */
export async function outlast(store: Store, rootKey: string, until: number, patience: Patience): Promise<void> {
  if (until - Date.now() < SURE_RETENTION - DAY) return;
  const root = new CallHandle(store, rootKey, patience);
  const journal = await journalOf(root);
  const waiting = journal.unfinishedBelow("").filter((step) => journal.isWaiting(step));
  const calls = [rootKey, ...waiting.map(({ path }) => keyAt(rootKey, path))];
  for (const key of calls.flatMap((call) => [call, nestedRunKeyOf(call)])) {
    const handle = new RecordHandle<CallRecord | RunRecord>(store, key, patience);
    // The day of slack keeps each new pause from rewriting all the records beside it.
    for (let seen = await handle.read(); seen?.state === "waiting"; seen = await handle.read()) {
      const { state, record } = seen;
      if ((record.keepUntil ?? 0) > until - DAY) break;
      if (await handle.write({ state, record: { ...record, keepUntil: until } })) break;
    }
  }
}
