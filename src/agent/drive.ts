import { type Lineage, lineageOf, union } from "../pipeline/lineage.js";
import type { StartOptions } from "../pipeline/options.js";
import { whenStopped } from "../pipeline/waiting.js";
import { SetupError } from "../protocol/errors.js";
import { uniqueId } from "../protocol/ids.js";
import type { RunResult } from "../protocol/run.js";
import type { Store } from "../protocol/store.js";
import { type AgentSettings, announce, type Keying } from "./driver.js";
import { encodeEntry } from "./entries.js";
import { History } from "./history.js";
import { LiveRun } from "./live-run.js";
import { type Ending, loop } from "./loop.js";
import type { StartEntry } from "./opening.js";
import { Prompt } from "./prompt.js";
import { Repeats } from "./repeats.js";
import { RunLog } from "./run-log.js";

/** Which run to drive. With no `opening` it must be in the store, and with no `home` it is not stored. */
export type Plan = {
  readonly id: string;
  readonly opening: StartEntry | undefined;
  readonly home: { readonly store: Store; readonly key: string } | undefined;
  readonly keying: Keying;
};

/** Takes a run, new or stored, drives it as far as it goes, and lets it go. */
export async function drive(agent: AgentSettings, plan: Plan, options: StartOptions): Promise<RunResult> {
  const inherited = lineageOf(options);
  const lineage = { ...inherited, listeners: union(agent.listeners, inherited.listeners) };
  const log = plan.home && (await RunLog.open(plan.home.store, plan.home.key, !plan.opening, lineage.signals));
  let run: LiveRun | undefined;
  try {
    run = new LiveRun(plan.id, await historyOf(plan, log), log, agent.window);
    return await announced(agent, plan, run, lineage, options.context, Boolean(log?.past.length));
  } finally {
    await log?.close(run?.history.isOpen ?? log.wasPaused);
  }
}

async function historyOf({ id, opening }: Plan, log: RunLog | undefined): Promise<History> {
  const stored = log?.past[0] as StartEntry | undefined;
  if (!stored) {
    if (!opening)
      throw new SetupError(
        `There is no run ${JSON.stringify(id)} for this actor. Check the id, the context and the store.`,
      );
    await log?.append(opening);
    return new History(opening);
  }
  if (opening && encodeEntry(opening) !== encodeEntry(stored)) {
    throw new SetupError(
      `Run ${JSON.stringify(id)} was started with other input. Give each run an id of its own, or call resume(id).`,
    );
  }
  const history = new History(stored);
  for (const entry of log?.past ?? []) history.apply(entry);
  return history;
}

async function announced(
  agent: AgentSettings,
  { id: runId, keying }: Plan,
  run: LiveRun,
  lineage: Lineage,
  context: object | undefined,
  resumed: boolean,
): Promise<RunResult> {
  const id = uniqueId();
  const { provider, name: model } = agent.model;
  const { signals, unlink } = joined(lineage.signals);
  const prompt = new Prompt(agent.box, agent.instructions, context);
  const finish = ({ status, error }: Ending): RunResult => {
    unlink();
    const result = run.result(status, error);
    announce(lineage, { type: "run_end", id, runId, result });
    return result;
  };

  announce(lineage, { type: "run_start", id, runId, agent: agent.name, provider, model, resumed });
  try {
    return finish(
      await loop({
        agent,
        run,
        prompt,
        repeats: new Repeats(),
        context,
        keying,
        lineage: { ...lineage, parentId: id, signals },
      }),
    );
  } catch (error) {
    finish({ status: "failed", error });
    throw error;
  }
}

/** One signal for several. `AbortSignal.any` cannot be unlinked from a signal that outlives the run. */
function joined(signals: readonly AbortSignal[]): { signals: readonly AbortSignal[]; unlink: () => void } {
  if (signals.length <= 1) return { signals, unlink: () => {} };
  const controller = new AbortController();
  return {
    signals: [controller.signal],
    unlink: whenStopped(signals, Infinity, ({ reason }) => controller.abort(reason)),
  };
}
