import type { Store } from "../protocol/store.js";
import { CallHandle } from "./call-handle.js";
import { PATIENT, RecordHandle } from "./handle.js";
import { runKeyOf, threadKeyIn } from "./keys.js";
import { findWaiting, isCall, type Listed, listRecords } from "./listing.js";
import type { CallRecord, RunRecord, ThreadRecord } from "./records.js";
import { journalOf, withdraw, withdrawAll } from "./waiting-calls.js";

/** What can go on now, by key: bare calls, and the runs and threads of agents. */
export type Due = { calls: Map<string, CallRecord>; runs: Map<string, RunRecord>; threads: Map<string, ThreadRecord> };

function homeKeyOf(actor: string, runId: string): string {
  return threadKeyIn(runId) ?? runKeyOf(actor, runId);
}

/** Makes a call's run or thread due, for when the call has ended without it. Nothing else would lead `findDue` there. */
export async function wakeRunOf(store: Store, { actor, runId }: CallRecord): Promise<void> {
  if (runId === undefined) return;
  const home = new RecordHandle<RunRecord | ThreadRecord>(store, homeKeyOf(actor, runId));
  // A format 1 run has no due time, and a thread with none waits for nothing.
  for (let seen = await home.read(); seen?.state === "waiting" && seen.record.dueAt; seen = await home.read()) {
    if (await home.write({ state: "waiting", record: { ...seen.record, dueAt: 0 } })) return;
  }
}

/** Finds what has had a pause answered or expire, or has lost its process. It reads nothing that still waits. */
export async function findDue(store: Store): Promise<Due> {
  const due: Due = { calls: new Map(), runs: new Map(), threads: new Map() };
  const isFree = ({ state, lapsed }: Omit<Listed, "key">): boolean => state === "waiting" || lapsed;

  async function add(listed: Listed): Promise<void> {
    if (!isCall(listed)) {
      const { key, record } = listed;
      if (isFree(listed) && record.kind === "run" && record.runId !== undefined) due.runs.set(key, record);
      if (isFree(listed) && record.kind === "thread") due.threads.set(key, record);
      return;
    }
    const { key, record } = listed;
    if (record.root !== undefined) {
      const root = await new CallHandle(store, record.root).read();
      if (root?.state === "waiting" || root?.state === "running") return add({ ...root, key: record.root });
      return withdraw(store, key);
    }
    if (record.runId === undefined) {
      // A write that was lost is for the host to settle, and a call that never waited is for its caller to repeat.
      const canGoOn = listed.state === "waiting" || (listed.lapsed && !record.once && record.pause !== undefined);
      if (canGoOn) due.calls.set(key, record);
      return;
    }
    const runKey = homeKeyOf(record.actor, record.runId);
    const isKnown = due.runs.has(runKey) || due.threads.has(runKey);
    const run = isKnown ? undefined : await new RecordHandle(store, runKey).read();
    if (run?.state === "finished" && listed.lapsed && record.isMidway && !record.once) return addLeftBehind(key);
    if (run) await add({ ...run, key: runKey });
  }

  /** The store failed as this call ended, and its run went on. Only a lost step is a reason to enter it again. */
  async function addLeftBehind(key: string): Promise<void> {
    const call = new CallHandle(store, key);
    const journal = await journalOf(call);
    const { doubtful } = journal.writesBelow("");
    if (!doubtful.some(({ isLost, path }) => isLost && journal.step(path)?.write?.isStep))
      return withdrawAll(store, key, PATIENT);
    if (call.seen?.lapsed && (await call.move({ type: "unblock" }))) due.calls.set(key, call.seen.record);
  }

  for await (const listed of findWaiting(store, { dueBy: Date.now() })) await add(listed);
  for (const listed of await listRecords(store, "running")) {
    const isNested = isCall(listed) && listed.record.root !== undefined;
    if (listed.lapsed && !isNested) await add(listed);
  }
  return due;
}
