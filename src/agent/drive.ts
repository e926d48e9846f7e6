import { PATIENT, RecordHandle, StoreFailure } from "../journal/handle.js";
import type { RunRecord } from "../journal/records.js";
import type { Lineage } from "../pipeline/frame.js";
import { lineageOf, union } from "../pipeline/lineage.js";
import type { StartOptions } from "../pipeline/options.js";
import { uniqueId } from "../protocol/ids.js";
import type { RunResult } from "../protocol/run.js";
import { abortedOf, ignore, Stop, whenStopped } from "../protocol/waiting.js";
import { driverOf } from "./driver.js";
import { announce } from "./events.js";
import { History, nextOf } from "./history.js";
import { type Ending, LiveRun } from "./live-run.js";
import { endingAt, loop } from "./loop.js";
import type { AgentSettings, Plan } from "./plan.js";
import { NoSuchRun, type Opened, releaseRun, type RunHandle, stillWaiting, takeRun } from "./run-record.js";

/** Takes a run, new or stored, drives it as far as it goes, and lets it go. */
export function drive(agent: AgentSettings, plan: Plan, options: StartOptions): Promise<RunResult> {
  return takeAndDrive(agent, plan, options, false) as Promise<RunResult>;
}

/** The same, but gives nothing for a run that has nothing to do, as when another process has got to it first. */
export function driveIfReady(agent: AgentSettings, plan: Plan, options: StartOptions): Promise<RunResult | undefined> {
  return takeAndDrive(agent, plan, options, true).catch((thrown: unknown) =>
    thrown instanceof NoSuchRun ? undefined : Promise.reject(thrown),
  );
}

async function takeAndDrive(
  agent: AgentSettings,
  plan: Plan,
  options: StartOptions,
  skipsIdle: boolean,
): Promise<RunResult | undefined> {
  const { lineage, unlink } = lineageOfRun(agent, options);
  const { signals } = lineage;
  const { home } = plan;
  const handle = home && new RecordHandle<RunRecord>(home.store, home.key, { ...PATIENT, signals });
  let opened: (Opened & { fault?: Ending }) | undefined;
  let result: RunResult | undefined;
  try {
    opened = await open(agent, plan, handle, lineage);
    if (opened.isIdle && skipsIdle) return undefined;
    const run = new LiveRun(plan.id, opened.history, handle, agent.window);
    const { isResumed, isIdle, fault } = opened;
    // With a fault, or with calls that all still wait, the ending is known without entering the loop.
    const known: Ending | undefined = fault ?? (isIdle && run.history.isOpen ? { status: "paused" } : undefined);
    const work = async (below: Lineage): Promise<RunResult> =>
      run.result(known ?? (await loop(driverOf({ agent, plan, run, context: options.context, lineage: below }))));
    const failed = (error: unknown): RunResult => run.result({ status: "failed", error });
    return (result = await announced(agent, { runId: plan.id, isResumed, lineage }, work, failed));
  } finally {
    if (handle) await releaseRun(plan, handle, opened?.fault ? undefined : opened?.history, result?.status);
    unlink();
  }
}

/** A run that cannot be taken, for an abort or a failing store, still gives a result that says so. */
async function open(
  agent: AgentSettings,
  plan: Plan,
  handle: RunHandle | undefined,
  lineage: Lineage,
): Promise<Opened & { fault?: Ending }> {
  const unstored = (): Opened => ({
    history: new History(plan.opening ?? { type: "start", messages: [], state: {} }),
    isResumed: !plan.opening,
  });
  if (!handle) return unstored();

  async function isIdle(history: History): Promise<boolean> {
    if (!history.isOpen) return nextOf(history, agent.maxSteps) !== "think";
    const results =
      lineage.answerer || abortedOf(lineage.signals)
        ? undefined
        : await stillWaiting(plan, handle as RunHandle, history);
    if (results) history.partial = results;
    return results !== undefined;
  }
  try {
    return await takeRun(plan, handle, isIdle);
  } catch (error) {
    if (!(error instanceof StoreFailure || error instanceof Stop)) throw error;
    return { ...unstored(), fault: endingAt(lineage, error) };
  }
}

/** Does a run's work between its start and end events. `failed` gives the result for the end event if the work throws. */
export async function announced(
  agent: AgentSettings,
  { runId, isResumed, lineage }: { runId: string; isResumed: boolean; lineage: Lineage },
  work: (lineage: Lineage) => Promise<RunResult>,
  failed: (error: unknown) => RunResult,
): Promise<RunResult> {
  const id = uniqueId();
  const { provider, name: model } = agent.model;
  announce(lineage, { type: "run_start", id, runId, agent: agent.name, provider, model, resumed: isResumed });
  try {
    const result = await work({ ...lineage, parentId: id });
    announce(lineage, { type: "run_end", id, runId, result });
    return result;
  } catch (error) {
    announce(lineage, { type: "run_end", id, runId, result: failed(error) });
    throw error;
  }
}

/**
 * What a run inherits, with one signal for all, as a model's request takes. Call `unlink` at its end:
 * `AbortSignal.any` cannot be unlinked from a signal that outlives the run.
 */
export function lineageOfRun(
  agent: AgentSettings,
  options: StartOptions,
  own: readonly AbortSignal[] = [],
): { lineage: Lineage; unlink: () => void } {
  const inherited = lineageOf(options);
  const signals = union(inherited.signals, own);
  const lineage = { ...inherited, signals, listeners: union(agent.listeners, inherited.listeners) };
  if (signals.length <= 1) return { lineage, unlink: ignore };
  const controller = new AbortController();
  return {
    lineage: { ...lineage, signals: [controller.signal] },
    unlink: whenStopped(signals, Infinity, ({ reason }) => controller.abort(reason)),
  };
}
