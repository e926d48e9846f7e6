// Reading a run without driving it.
import { RecordHandle } from "../journal/handle.js";
import type { RunRecord } from "../journal/records.js";
import { pending } from "../pipeline/results.js";
import type { RunSnapshot, RunStatus } from "../protocol/run.js";
import { type History, nextOf } from "./history.js";
import { LiveRun } from "./live-run.js";
import type { AgentSettings, Plan } from "./plan.js";
import { readHistory } from "./run-record.js";
import { pausesAt } from "./thread/waiting.js";

export async function getRun(agent: AgentSettings, plan: Plan): Promise<RunSnapshot | undefined> {
  const { home, keyOf } = plan as Required<Plan>;
  const handle = home && new RecordHandle<RunRecord>(home.store, home.key);
  const seen = await handle?.read();
  const history = handle && seen && (await readHistory(plan, handle));
  if (!history) return undefined;
  await fillInPauses(history, handle, keyOf);
  const result = new LiveRun(plan.id, history, undefined, agent.window).result({
    status: statusAtRest(history, agent.maxSteps, seen.record.wasAborted ? "aborted" : "failed"),
  });
  return handle.isBusy ? { ...result, status: "running" } : result;
}

/** The log keeps no pauses, so those of an open step are read from its calls' records. */
export async function fillInPauses(
  history: History,
  store: Parameters<typeof pausesAt>[0],
  keyOf: (step: number, position: number) => string,
): Promise<void> {
  history.partial = await Promise.all(
    history.partial.map(async (result, position) => {
      const pauses = result.status === "pending" ? await pausesAt(store, keyOf(history.step, position)) : [];
      return pauses.length > 0 ? pending(result, pauses) : result;
    }),
  );
}

/** How a run stands that nobody drives. `cutShort` is the status for one that had more to do. */
export function statusAtRest(history: History, maxSteps: number, cutShort: RunStatus): RunStatus {
  const next = nextOf(history, maxSteps);
  if (next === "act") return history.partial.length > 0 ? "paused" : cutShort;
  return next === "think" ? cutShort : next;
}
