// A run's record: taken under a lease by the one process that drives the run, and given back when it stops.
import { RecordHandle } from "../journal/handle.js";
import { needsFormat2, type RunRecord } from "../journal/records.js";
import { outlast, stillOpenPausesAt } from "../journal/waiting-calls.js";
import { pending } from "../pipeline/results.js";
import { SetupError } from "../protocol/errors.js";
import { DAY, type Pause } from "../protocol/pause.js";
import type { ToolResult } from "../protocol/result.js";
import type { RunStatus } from "../protocol/run.js";
import { ignore } from "../protocol/waiting.js";
import { decodeEntry, encodeEntry, type StartEntry } from "./entries.js";
import { History } from "./history.js";
import type { AgentSettings, Plan } from "./plan.js";

export type RunHandle = RecordHandle<RunRecord>;

export function headOf({ box, hasOutput, window, prepareStep }: AgentSettings, actor: string): RunRecord {
  // A call that nests may be midway when its process dies.
  const isNew = hasOutput || typeof window === "object" || prepareStep !== undefined || box.nests;
  return isNew ? { kind: "run", actor, needsFormat2: true } : { kind: "run", actor };
}

/** A run as it was found. `isIdle` says that driving it would change nothing, and so it was only read. */
export type Opened = { readonly history: History; readonly isResumed: boolean; readonly isIdle?: boolean };

/** Takes the run, waiting while another drives it. `isIdle` is asked of a run that nobody was driving. */
export async function takeRun(
  plan: Plan,
  handle: RunHandle,
  isIdle: (history: History) => Promise<boolean>,
): Promise<Opened> {
  const { id, opening } = plan;
  const head = plan.home?.head as RunRecord;
  if (opening && (await handle.write({ state: "running", record: head }))) return begin(plan, handle);
  for (;;) {
    await handle.read();
    await handle.untilFree(Infinity, "another process that drives the run");
    const { seen } = handle;
    if (!seen && !opening) throw new NoSuchRun(id);
    const { agent = head.agent } = seen?.record ?? {};
    if (opening && agent !== head.agent) {
      throw new SetupError(
        `Run ${JSON.stringify(id)} belongs to the agent "${agent}". Give each agent's run an id of its own.`,
      );
    }
    // A process whose lease has lapsed can add to the log until the run is taken from it.
    const history = seen && seen.state !== "running" ? await readHistory(plan, handle) : undefined;
    const isAtRest = history && seen?.state === (history.isOpen ? "waiting" : "finished");
    if (isAtRest && (await isIdle(history))) return { history, isResumed: true, isIdle: true };
    const record: RunRecord = seen ? { ...seen.record, ...head, agent, hasResumed: true } : head;
    if (!(await handle.write({ state: "running", record }))) continue;
    const found = history ?? (await readHistory(plan, handle));
    return found ? { history: found, isResumed: true } : begin(plan, handle);
  }
}

export class NoSuchRun extends SetupError {
  constructor(id: string) {
    super(`There is no run ${JSON.stringify(id)} for this actor. Check the id, the context and the store.`);
  }
}

async function begin({ id, opening }: Plan, handle: RunHandle): Promise<Opened> {
  if (!opening) {
    // Its process died before it had stored what the run starts from.
    await handle.write(undefined);
    throw new NoSuchRun(id);
  }
  await handle.append(encodeEntry(opening));
  return { history: new History(opening), isResumed: false };
}

export async function readHistory({ id, opening }: Plan, handle: RunHandle): Promise<History | undefined> {
  const [start, ...entries] = (await handle.log()).map(decodeEntry);
  if (!start) return undefined;
  if (opening && encodeEntry(opening) !== encodeEntry(start)) {
    throw new SetupError(
      `Run ${JSON.stringify(id)} was started with other input. Give each run an id of its own, or call resume(id).`,
    );
  }
  const history = new History(start as StartEntry);
  for (const entry of entries) history.apply(entry);
  return history;
}

/** The results of the open step with their pauses, if every call that has no final result still waits for an answer. */
export async function stillWaiting(
  { keyOf }: Pick<Plan, "keyOf">,
  handle: Pick<RunHandle, "store" | "patience">,
  { partial, step }: History,
): Promise<ToolResult[] | undefined> {
  if (!keyOf || partial.length === 0) return undefined;
  const results = await Promise.all(
    partial.map(async (result, position) => {
      if (result.status !== "pending") return result;
      // If the store fails here, the call goes through the pipeline, which knows how to report that.
      const pauses = await stillOpenPausesAt(handle.store, keyOf(step, position), handle.patience).catch(ignore);
      return pauses && pending(result, pauses);
    }),
  );
  return results.every((result) => result !== undefined) ? results : undefined;
}

/** Gives the run back. If the store fails here, the lease runs out, to the same effect. */
export async function releaseRun(
  plan: Plan,
  handle: RunHandle,
  history: History | undefined,
  status: RunStatus | undefined,
): Promise<void> {
  if (!handle.isHeld || !handle.seen) return;
  const record: RunRecord = { ...handle.seen.record, wasAborted: status === "aborted" || undefined };
  const pauses = status === "paused" ? (history?.partial.flatMap(pausesIn) ?? []) : [];
  const expiries = pauses.map(({ expiresAt }) => expiresAt);
  const last = expiries.reduce((a, b) => Math.max(a, b), record.keepUntil ?? 0);
  // A step that was left open by a fault, and not by a pause, can go on at once.
  const dueAt = expiries.reduce((a, b) => Math.min(a, b), pauses.length > 0 ? Infinity : 0);
  const waiting = {
    ...record,
    dueAt: record.runId === undefined ? undefined : dueAt,
    keepUntil: last > Date.now() + DAY ? last : undefined,
  };
  try {
    if (history && pauses.length > 0 && !record.needsFormat2)
      waiting.needsFormat2 = await waitsInFormat2(plan, handle, history).catch(() => true as const);
    if (history && pauses.length > 1) await keepTogether(plan, handle, history, last).catch(ignore);
    await handle.write(
      (history?.isOpen ?? record.hasResumed) ? { state: "waiting", record: waiting } : { state: "finished", record },
    );
  } catch {
  } finally {
    handle.letGo();
  }
}

/** An older process would take a call whose record it cannot read as failed, and go on with the run. */
async function waitsInFormat2(
  { keyOf }: Plan,
  { store, patience }: RunHandle,
  { partial, step }: History,
): Promise<true | undefined> {
  const keys = partial.flatMap(({ status }, position) => (keyOf && status === "pending" ? keyOf(step, position) : []));
  const calls = await Promise.all(keys.map((key) => new RecordHandle(store, key, patience).read()));
  return calls.some((call) => call && needsFormat2(call.record)) || undefined;
}

function pausesIn(result: ToolResult): Pause[] {
  return result.status === "pending" ? result.pauses : [];
}

async function keepTogether(
  { keyOf }: Plan,
  { store, patience }: RunHandle,
  { partial, step }: History,
  until: number,
): Promise<void> {
  for (const [position, { status }] of partial.entries()) {
    if (keyOf && status === "pending") await outlast(store, keyOf(step, position), until, patience);
  }
}
