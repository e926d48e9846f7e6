import type { Store } from "../protocol/store.js";
import { CallHandle } from "./call-handle.js";
import { RecordHandle } from "./handle.js";
import { runKeyOf } from "./keys.js";
import { findWaiting, isCall, type Listed, listRecords } from "./listing.js";
import type { CallRecord, RunRecord } from "./records.js";
import { withdraw } from "./waiting-calls.js";

/** What can go on now, by key: bare calls, and the runs of agents. */
export type Due = { calls: Map<string, CallRecord>; runs: Map<string, RunRecord> };

/** Finds what has had a pause answered or expire, or has lost its process. It reads nothing that still waits. */
export async function findDue(store: Store): Promise<Due> {
  const due: Due = { calls: new Map(), runs: new Map() };
  const isFree = ({ state, lapsed }: Omit<Listed, "key">): boolean => state === "waiting" || lapsed;

  async function add(listed: Listed): Promise<void> {
    if (!isCall(listed)) {
      if (isFree(listed) && listed.record.runId !== undefined) due.runs.set(listed.key, listed.record as RunRecord);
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
    const runKey = runKeyOf(record.actor, record.runId);
    const run = due.runs.has(runKey) ? undefined : await new RecordHandle<RunRecord>(store, runKey).read();
    if (run) await add({ ...run, key: runKey });
  }

  for await (const listed of findWaiting(store, { dueBy: Date.now() })) await add(listed);
  for (const listed of await listRecords(store, "running")) {
    const isNested = isCall(listed) && listed.record.root !== undefined;
    if (listed.lapsed && !isNested) await add(listed);
  }
  return due;
}
