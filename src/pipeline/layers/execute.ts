import { StoreFailure } from "../../journal/handle.js";
import { isThenable } from "../../protocol/awaitable.js";
import { copyData } from "../../protocol/copy.js";
import { CallError, PartialFailure, SetupError } from "../../protocol/errors.js";
import type { ErrorResult } from "../../protocol/result.js";
import { abortedOf, ignore, sleep, Stop, within } from "../../protocol/waiting.js";
import { FunctionAttempt } from "../attempt.js";
import type { Next } from "../frame.js";
import { drain, isGenerator } from "../generators.js";
import { injectedFor } from "../injected.js";
import type { Outcome } from "../outcome.js";
import { annotated, checkAndRender } from "../render.js";
import { failureFrom, hostErrorIn, isA, isPassedOn, naming, pending, unknownOutcome, withCause } from "../results.js";
import type { Halt } from "../turns.js";

/** The last stage: enters the function, again if the tool has a `retry`. */
export const execute: Next = async (frame) => {
  const { tool, lineage, gate } = frame;
  // Middleware may have answered for the call while it waited, and that answer says that it did not start.
  const stop = abortedOf(lineage.signals) ?? (gate?.isShut ? new Stop("aborted") : undefined);
  if (stop) throw stop;
  if (gate) gate.hasStarted = true;
  if (tool.remote) return annotated(frame, await tool.remote(frame));

  for (let number = 1; ; number++) {
    const attempt = new FunctionAttempt(frame, number);
    let work: unknown;
    let outcome: Outcome;
    try {
      work = enter(attempt);
      const value = isThenable(work) ? await attempt.bound(work) : work;
      const halt = attempt.hasNested ? await attempt.end(false) : attempt.close();
      if (halt) return annotated(frame, await halted(attempt, halt), attempt);
      const rendered = await checkAndRender(frame, value);
      const result = rendered.status === "error" ? naming(rendered, attempt.writes()) : rendered;
      return annotated(frame, { kind: "done", result, wrote: tool.effect === "read" ? "no" : "yes" }, attempt);
    } catch (thrown) {
      outcome = await failed(attempt, thrown);
    }
    if (!mayRetry(attempt, outcome)) return annotated(frame, outcome, attempt);
    try {
      // Under a lock, a second attempt beside a first that ignored its signal would be two at a time.
      if (frame.holds) await within(Promise.allSettled([work]), lineage.signals, tool.timeout);
      await sleep(tool.retry?.delay ?? 0, lineage.signals);
    } catch (thrown) {
      return annotated(frame, failureOf(attempt, thrown), attempt);
    }
  }
};

function enter(attempt: FunctionAttempt): unknown {
  const { tool, parsed, holds } = attempt.frame;
  // The function may change its input, and the next attempt must not see that.
  const returned = tool.execute(tool.retry ? copyData(parsed, new Map()) : parsed, injectedFor(attempt));
  const work = isGenerator(returned) ? drain(returned, attempt) : returned;
  if (!holds || !isThenable(work)) return work;
  // A lock is held until the function settles, even past its timeout.
  for (const hold of holds) hold.retain();
  return Promise.resolve(work).finally(() => holds.forEach((hold) => hold.release()));
}

function mayRetry({ frame, number }: FunctionAttempt, { kind, result, hostError }: Outcome): boolean {
  if (kind !== "done" || result.status !== "error" || number >= (frame.tool.retry?.attempts ?? 0)) return false;
  return result.error.code === "timeout" || (result.error.code === "unexpected_error" && !hostError);
}

async function failed(attempt: FunctionAttempt, thrown: unknown): Promise<Outcome> {
  const { journal, path, lineage } = attempt.frame;
  const ending = attempt.end(true);
  if (isA(Stop, thrown)) attempt.abort(thrown.reason ?? new DOMException("The call timed out.", "TimeoutError"));
  // Whatever the function made of a halt, the halt decides.
  const halt = await ending;
  if (halt) return halted(attempt, halt);
  const outcome = failureOf(attempt, thrown);
  if (isA(StoreFailure, thrown) && !attempt.frame.tool.once) return { ...outcome, kind: "stopped" };
  const type = attempt.frame.tool.onlyNests && outcome.wrote === "unknown" ? "blocked" : "failure";
  if (journal?.stepsOf(path).length && !abortedOf(lineage.signals))
    await journal.add({ type, parent: path }).catch(ignore);
  return outcome;
}

function failureOf(attempt: FunctionAttempt, thrown: unknown): Outcome {
  const { frame } = attempt;
  const { tool } = frame;
  const writes = attempt.writes();
  const isLost = writes.doubtful.some((write) => write.isLost);
  // A call with steps makes its changes in them, so what a step threw says nothing more about the call itself.
  const isStepsOwn = tool.injection.hasSteps && isA(CallError, thrown) && isPassedOn(frame, thrown);
  const mayHaveWritten = tool.onlyNests ? writes.completed.length > 0 : tool.effect === "write" && !isStepsOwn;
  let result = failureFrom(frame, thrown, isLost || mayHaveWritten ? "may have written" : "entered");
  if (isLost && result.error.code === "tool_error") {
    const { message } = result.error;
    result = withCause(unknownOutcome(frame, `failed, saying ${JSON.stringify(message)}`), thrown);
  }
  const isPartial = tool.effect !== "read" && isA(PartialFailure, thrown);
  const isInDoubt = result.error.code === "outcome_unknown" || isPartial || writes.doubtful.length > 0;
  const wrote = isInDoubt ? "unknown" : writes.completed.length > 0 ? "yes" : "no";
  return { kind: "done", result: naming(result, writes), wrote, hostError: hostErrorIn(thrown) };
}

async function halted(attempt: FunctionAttempt, halt: Halt): Promise<Outcome> {
  const { frame } = attempt;
  const wrote = frame.journal?.wroteBelow(frame.path) ?? "no";
  if (halt.kind === "paused") return { kind: "paused", result: pending(frame, halt.pauses), wrote };
  if (halt.kind === "stopped") {
    const { result, hostError } = halt.outcome;
    const cause = (result as ErrorResult).error.cause;
    const thrown = abortedOf(frame.lineage.signals) ?? cause;
    const told = failureFrom(frame, thrown, wrote === "no" ? "entered" : "may have written");
    return { kind: "stopped", result: naming(told, attempt.writes()), wrote, hostError };
  }
  const cause = new SetupError(
    `Tool "${frame.name}" took another path when it was entered again: it asked for the write "${halt.asked}" in place of ` +
      `the "${halt.expected}" that it had made or paused on, so nothing was started. Give a nested call the same input each ` +
      "time, by taking the time, random values and outside data from a nested read or from steps.run(). " +
      "Then settle this call with { happened: false } and resume it.",
  );
  const result = withCause(unknownOutcome(frame, "was stopped midway"), cause);
  return { kind: "done", result: naming(result, attempt.writes()), wrote: "unknown" };
}
