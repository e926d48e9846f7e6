import { PATIENT, RecordHandle, StoreFailure } from "../journal/handle.js";
import type { RunRecord } from "../journal/records.js";
import type { Lineage } from "../pipeline/frame.js";
import { lineageOf, union } from "../pipeline/lineage.js";
import type { StartOptions } from "../pipeline/options.js";
import { uniqueId } from "../protocol/ids.js";
import type { RunResult } from "../protocol/run.js";
import { abortedOf, Stop, whenStopped } from "../protocol/waiting.js";
import { announce } from "./events.js";
import { History, nextOf } from "./history.js";
import { type Ending, LiveRun } from "./live-run.js";
import { endingAt, loop } from "./loop.js";
import type { AgentSettings, Plan } from "./plan.js";
import { Prompt } from "./prompt.js";
import { Repeats } from "./repeats.js";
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
  const inherited = lineageOf(options);
  const { signals, unlink } = joined(inherited.signals);
  const lineage = { ...inherited, signals, listeners: union(agent.listeners, inherited.listeners) };
  const { home } = plan;
  const handle = home && new RecordHandle<RunRecord>(home.store, home.key, { ...PATIENT, signals });
  let opened: (Opened & { fault?: Ending }) | undefined;
  let result: RunResult | undefined;
  try {
    opened = await open(agent, plan, handle, lineage);
    if (opened.isIdle && skipsIdle) return undefined;
    const run = new LiveRun(plan.id, opened.history, handle, agent.window);
    return (result = await announced(agent, plan, run, opened, lineage, options.context));
  } finally {
    if (handle)
      await releaseRun(plan, handle, opened?.fault ? undefined : opened?.history, result?.status === "paused");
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

async function announced(
  agent: AgentSettings,
  plan: Plan,
  run: LiveRun,
  { isResumed: resumed, isIdle, fault }: Opened & { fault?: Ending },
  lineage: Lineage,
  context: object | undefined,
): Promise<RunResult> {
  const id = uniqueId();
  const { runId } = run;
  const { provider, name: model } = agent.model;
  const finish = (ending: Ending): RunResult => {
    const result = run.result(ending);
    announce(lineage, { type: "run_end", id, runId, result });
    return result;
  };

  announce(lineage, { type: "run_start", id, runId, agent: agent.name, provider, model, resumed });
  if (fault) return finish(fault);
  if (isIdle && run.history.isOpen) return finish({ status: "paused" });
  const prompt = new Prompt(agent.box, agent.instructions, context);
  try {
    return finish(
      await loop({ agent, plan, run, prompt, repeats: new Repeats(), context, lineage: { ...lineage, parentId: id } }),
    );
  } catch (error) {
    finish({ status: "failed", error });
    throw error;
  }
}

/** One signal for several, as a model's request takes. `AbortSignal.any` cannot be unlinked from one that outlives the run. */
function joined(signals: readonly AbortSignal[]): { signals: readonly AbortSignal[]; unlink: () => void } {
  if (signals.length <= 1) return { signals, unlink: () => {} };
  const controller = new AbortController();
  return {
    signals: [controller.signal],
    unlink: whenStopped(signals, Infinity, ({ reason }) => controller.abort(reason)),
  };
}
