import type { Call, Lineage } from "../pipeline/frame.js";
import { LINEAGE, type Parent, union } from "../pipeline/lineage.js";
import { type Outcome, refused } from "../pipeline/outcome.js";
import { findTarget, noTarget, type Target } from "../pipeline/prepare.js";
import { failure, resultForModel } from "../pipeline/results.js";
import type { ToolCall } from "../protocol/call.js";
import { uniqueId } from "../protocol/ids.js";
import type { ModelReply } from "../protocol/model.js";
import type { ErrorResult, ToolResult } from "../protocol/result.js";
import { abortedOf } from "../protocol/waiting.js";
import { askModel } from "./ask-model.js";
import type { Driver } from "./driver.js";
import type { RunEntry } from "./entries.js";
import { announce } from "./events.js";
import { FINAL_ANSWER } from "./final-answer.js";
import { nextOf } from "./history.js";
import type { Ending } from "./live-run.js";
import { chargeRunsAbove, entryOfReply, needsPreparing, prepare, stepOf } from "./step.js";
import type { StepChoices } from "./types.js";

/** Asks the model and runs its calls, in turn, until the run ends or pauses. It throws only what is the host's to handle. */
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
  const { run, lineage } = driver;
  const id = uniqueId();
  const step = isResumed ? run.history.step : run.history.step + 1;
  let reply: ModelReply | undefined;
  let modelDuration = 0;
  announce(lineage, { type: "step_start", id, step });
  try {
    if (!isResumed) {
      let choices: StepChoices | undefined;
      try {
        if (needsPreparing(driver)) choices = await prepare(driver);
      } catch (error) {
        return endingAt(lineage, error);
      }
      // Outside any `try`, since a fault in building the prompt is the host's and not the model's.
      const planned = stepOf(driver, choices);
      const startedAt = performance.now();
      try {
        reply = await askModel(planned.model, planned.request, lineage, id);
        modelDuration = performance.now() - startedAt;
        chargeRunsAbove(lineage, reply.usage);
        await run.commit(entryOfReply(driver, planned, reply));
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

/** The latest reply's calls by position, with `undefined` for each that had its final result before a pause. */
function prepareCalls(
  { agent, plan, run, context, lineage }: Driver,
  stepId: string,
  isResumed: boolean,
): (Call | undefined)[] {
  const { step, partial, reply, barred } = run.history;
  const { calls, finish } = reply as ModelReply;
  const untrusted = union(lineage.untrusted, run.history.untrusted);
  const parent: Parent = { id: stepId, [LINEAGE]: { ...lineage, parentId: stepId, untrusted } };
  const options = { context, parent };
  return calls.map((request, position) => {
    const earlier = partial[position];
    if (earlier && earlier.status !== "pending") return undefined;
    const found = barred?.includes(position) ? notOffered(agent, request) : findTarget(agent.box, request, context);
    const target = finish === "refused" ? { ...found, refuse: refuseWithReply } : found;
    return plan.prepare({ target, request, options, run, step, position, isResumed, earlier });
  });
}

function notOffered({ box }: Driver["agent"], { name }: ToolCall): Target {
  return noTarget(box, name, "That tool was not offered in this step, so it did not run. Use one that is offered.");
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
  const direct = directAmong(results, agent);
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

/** The position of the result that ends the run, if one does. */
function directAmong(results: readonly ToolResult[], { box, hasOutput }: Driver["agent"]): number | undefined {
  const first = results.findIndex(({ status, name }) => status === "ok" && box.entries.get(name)?.tool.returnDirect);
  // A final answer that came beside a call which then failed was written in the belief that the call would succeed.
  const isTooEarly =
    hasOutput && results[first]?.name === FINAL_ANSWER && results.some(({ status }) => status !== "ok");
  return first < 0 || isTooEarly ? undefined : first;
}
