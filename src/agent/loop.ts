import type { Call, Lineage } from "../pipeline/frame.js";
import { LINEAGE, type Parent, union } from "../pipeline/lineage.js";
import { type Outcome, refused } from "../pipeline/outcome.js";
import { findTarget, type Target } from "../pipeline/prepare.js";
import { failure, resultForModel } from "../pipeline/results.js";
import { uniqueId } from "../protocol/ids.js";
import type { ModelReply } from "../protocol/model.js";
import type { ErrorResult, ToolResult } from "../protocol/result.js";
import { abortedOf } from "../protocol/waiting.js";
import { askModel } from "./ask-model.js";
import type { RunEntry } from "./entries.js";
import { announce } from "./events.js";
import { nextOf } from "./history.js";
import type { Ending, LiveRun } from "./live-run.js";
import type { AgentSettings, Plan } from "./plan.js";
import { Prompt } from "./prompt.js";
import { Repeats } from "./repeats.js";

/** What the loop works on. */
export type Driver = {
  readonly agent: AgentSettings;
  readonly plan: Pick<Plan, "prepare" | "run">;
  readonly run: LiveRun;
  readonly prompt: Prompt;
  readonly repeats: Repeats;
  readonly context: object | undefined;
  /** What the run's steps inherit. */
  readonly lineage: Lineage;
};

export function driverOf(parts: Omit<Driver, "prompt" | "repeats">): Driver {
  const { agent, context, run } = parts;
  // A result does not say that its tool is untrusted if it was made before the tool was marked, or by hand.
  const names = run.history.messages.flatMap((message) =>
    message.role === "tool" ? message.results.map(({ name }) => name) : [],
  );
  const untrusted = union(
    parts.lineage.untrusted,
    [...new Set(names)].filter((name) => agent.box.entries.get(name)?.tool.untrusted),
  );
  return {
    ...parts,
    lineage: { ...parts.lineage, untrusted },
    prompt: new Prompt(agent.box, agent.instructions, context),
    repeats: new Repeats(),
  };
}

/** Thinks and acts in turn until the run ends or pauses. It throws only what is the host's to handle. */
export async function loop(driver: Driver): Promise<Ending> {
  const { agent, run, lineage, repeats } = driver;
  for (;;) {
    const next = nextOf(run.history, agent.maxSteps);
    if (next === "think" || next === "max_steps") {
      if (abortedOf(lineage.signals)) return { status: "aborted" };
      if (repeats.error) return { status: "failed", error: repeats.error };
    }
    const ending = next === "think" || next === "act" ? await takeStep(driver, next === "act") : { status: next };
    if (ending) return ending;
  }
}

export function endingAt({ signals }: Lineage, error: unknown): Ending {
  return abortedOf(signals) ? { status: "aborted" } : { status: "failed", error };
}

/** With `isResumed`, the step's reply was stored before a pause or a crash, and is not asked for again. */
export async function takeStep(driver: Driver, isResumed: boolean): Promise<Ending | undefined> {
  const { agent, run, prompt, lineage } = driver;
  const id = uniqueId();
  const step = isResumed ? run.history.step : run.history.step + 1;
  let reply: ModelReply | undefined;
  let modelDuration = 0;
  announce(lineage, { type: "step_start", id, step });
  try {
    if (!isResumed) {
      // Outside the next `try`, since a fault in building the prompt is the host's and not the model's.
      const { messages, hidden } = run.view();
      const request = { ...prompt.build(run.current.offered, hidden), messages };
      const startedAt = performance.now();
      try {
        reply = await askModel(agent.model, request, lineage, id);
        modelDuration = performance.now() - startedAt;
        const told = lineage.untrusted.filter((name) => !run.history.untrusted.includes(name));
        await run.commit({ type: "reply", reply, untrusted: told.length > 0 ? told : undefined });
      } catch (error) {
        modelDuration ||= performance.now() - startedAt;
        return endingAt(lineage, error);
      }
    }
    return run.history.isOpen ? await act(driver, id, isResumed) : undefined;
  } finally {
    announce(lineage, { type: "step_end", id, step, reply, modelDuration });
  }
}

/** Runs the calls of the latest reply that have no final result, all at once, and stores how they ended. */
async function act(driver: Driver, stepId: string, isResumed: boolean): Promise<Ending | undefined> {
  const { plan, run, repeats, lineage } = driver;
  const { partial, reply } = run.history;
  const calls = prepareCalls(driver, stepId, isResumed);
  run.stepResults = partial.filter(({ status }) => status !== "pending");
  const runOne = async (call: Call | undefined): Promise<Outcome | undefined> => {
    if (!call) return undefined;
    const outcome = await plan.run(call);
    if (outcome.result.status !== "pending") run.stepResults.push(outcome.result);
    return outcome;
  };
  const outcomes = await Promise.all(calls.map(runOne));
  const results = outcomes.map((outcome, position) => outcome?.result ?? (partial[position] as ToolResult));

  const stop = outcomes.find((outcome) => outcome?.kind === "stopped")?.result as ErrorResult | undefined;
  const fault = await run.saveResults(results, entryFor(driver, results, outcomes));
  for (const [position, call] of calls.entries()) if (call) resultForModel(call, outcomes[position] as Outcome);
  if (stop) return { ...endingAt(lineage, stop.error.cause ?? new Error(stop.error.message)), unstored: results };
  if (fault) return endingAt(lineage, fault.error);
  repeats.count((reply as ModelReply).calls, results);
  return run.history.isOpen ? { status: "paused" } : undefined;
}

/** Nothing stands for a call that had its final result before a pause. */
function prepareCalls(
  { agent, plan, run, context, lineage }: Driver,
  stepId: string,
  isResumed: boolean,
): (Call | undefined)[] {
  const { step, partial, reply } = run.history;
  const { calls, finish } = reply as ModelReply;
  const untrusted = union(lineage.untrusted, run.history.untrusted);
  const parent: Parent = { id: stepId, [LINEAGE]: { ...lineage, parentId: stepId, untrusted } };
  const options = { context, parent };
  return calls.map((request, position) => {
    const earlier = partial[position];
    if (earlier && earlier.status !== "pending") return undefined;
    const found = findTarget(agent.box, request, context);
    const target = finish === "refused" ? { ...found, refuse: refuseWithReply } : found;
    return plan.prepare({ target, request, options, run, step, position, isResumed, earlier });
  });
}

const refuseWithReply: Target["refuse"] = (call) =>
  refused(failure(call, "aborted", `The reply was refused, so "${call.name}" did not run.`));

/** What the log lacks of these results. A stop is not an answer, so its call stays as the log has it. */
function entryFor(
  { agent, run }: Driver,
  results: ToolResult[],
  outcomes: readonly (Outcome | undefined)[],
): RunEntry | undefined {
  const { partial } = run.history;
  const isDirect = ({ status, name }: ToolResult): boolean =>
    status === "ok" && agent.box.entries.get(name)?.tool.returnDirect === true;
  const first = results.findIndex(isDirect);
  const direct = first < 0 ? undefined : first;
  if (partial.length === 0) {
    return outcomes.some((outcome) => outcome?.kind === "stopped") ? undefined : { type: "results", results, direct };
  }
  // What a pending call waits for is in its own record, so only a final result is news.
  const positions = outcomes.flatMap((outcome, position) =>
    outcome?.kind === "done" || outcome?.kind === "refused" ? position : [],
  );
  const news = positions.map((position) => results[position] as ToolResult);
  return positions.length > 0 ? { type: "updates", positions, results: news, direct } : undefined;
}
