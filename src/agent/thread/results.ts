import { pending } from "../../pipeline/results.js";
import type { ToolResult } from "../../protocol/result.js";
import type { RunResult, RunSnapshot } from "../../protocol/run.js";
import type { RunEntry, TurnEntry } from "../entries.js";
import { fillInPauses, statusAtRest } from "../get-run.js";
import { type Ending, LiveRun, pausesAmong } from "../live-run.js";
import type { AgentSettings } from "../plan.js";
import { ThreadHistory } from "./history.js";
import type { StoredThread } from "./stored-thread.js";
import { pausesAt } from "./waiting.js";

/**
 * A turn's result, in which a call that has a stand-in is `pending`, and makes the turn `paused`. `scope` says whether
 * the calls of earlier turns count too.
 */
export async function resultOfTurn(
  thread: StoredThread,
  run: LiveRun,
  { standIns, waiting }: ThreadHistory,
  ending: Ending,
  scope: "turn" | "thread",
): Promise<RunResult> {
  const result = run.result(ending);
  if (waiting.length === 0) return result;
  const own = new Set(standIns.values());
  const earlier = scope === "thread" ? waiting.filter(({ key }) => !own.has(key)) : [];
  async function pendingAt(key: string, call: Pick<ToolResult, "callId" | "name">): Promise<ToolResult[]> {
    const pauses = await pausesAt(thread, key).catch(() => []);
    return pauses.length > 0 ? [pending(call, pauses)] : [];
  }
  const results = await Promise.all([
    ...earlier.map(({ key, request: { id, name } }) => pendingAt(key, { callId: id, name })),
    ...result.results.map(async (each) =>
      standIns.has(each) ? pendingAt(standIns.get(each) as string, each) : [each],
    ),
  ]);
  const status = result.status === "done" && own.size + earlier.length > 0 ? "paused" : result.status;
  return Object.assign(result, { status, results: results.flat() }, pausesAmong(results.flat()));
}

/** The result of the turn that `entries` begin with, which others have followed. */
export function pastResult(
  agent: AgentSettings,
  thread: StoredThread,
  entries: readonly RunEntry[],
  latest: ThreadHistory,
): Promise<RunResult> {
  const end = entries.findIndex(({ type }, index) => type === "turn" && index > 0);
  const history = new ThreadHistory(entries.slice(0, end).filter(({ type }) => type !== "changes"));
  for (const entry of entries.slice(end)) if (entry.type === "late") history.replaceStandIns(entry);
  history.saved.state = latest.saved.state;
  // A late outcome at its very end was told in the next turn.
  if (history.stepOfNews === history.step) history.stepOfNews = undefined;
  const status = statusAtRest(history, agent.maxSteps, history.isWaiting ? "paused" : "aborted");
  const run = new LiveRun((history.turn as TurnEntry).runId, history, undefined, agent.window);
  return resultOfTurn(thread, run, history, { status }, "turn");
}

/** A turn as it stands, read without taking the thread. */
export async function snapshotOf(
  agent: AgentSettings,
  thread: StoredThread,
  runId: string,
): Promise<RunSnapshot | undefined> {
  const seen = await thread.read();
  if (!seen || !thread.exists) return undefined;
  const history = await thread.history();
  if (history.turn?.runId !== runId) {
    const entries = await thread.entriesFrom((turn) => turn.runId === runId);
    return (entries[0] as TurnEntry | undefined)?.runId === runId
      ? pastResult(agent, thread, entries, history)
      : undefined;
  }
  await fillInPauses(history, thread, (_step, position) => history.keyAt(position));
  const status = statusAtRest(history, agent.maxSteps, seen.record.status ?? "failed");
  const result = await resultOfTurn(
    thread,
    new LiveRun(runId, history, undefined, agent.window),
    history,
    { status },
    "turn",
  );
  return thread.isBusy ? { ...result, status: "running" } : result;
}
