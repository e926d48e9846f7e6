import { type Awaitable, isThenable } from "../../protocol/awaitable.js";
import { copyData } from "../../protocol/copy.js";
import type { ToolResult } from "../../protocol/result.js";
import { Attempt } from "../attempt.js";
import type { Call } from "../call.js";
import { drain, isGenerator } from "../generators.js";
import { injectedFor } from "../injected.js";
import { failureFrom, isA, pending } from "../results.js";
import { abortedOf, race, sleep, Stop, within } from "../waiting.js";

type Outcome = Awaitable<ToolResult | undefined>;

export function execute(call: Call): Outcome {
  if (!call.tool.remote) return enter(call, 1);
  if (call.ended) throw new Stop("aborted");
  return call.tool.remote.run(call);
}

function enter(call: Call, number: number): Outcome {
  const { tool, lineage } = call;
  const aborted = abortedOf(lineage.signals);
  if (aborted) throw aborted;
  // Middleware may have given the call its result while it waited, and that result says that it did not start.
  if (call.ended) throw new Stop("aborted");

  const attempt = new Attempt(call, number);
  const injected = injectedFor(attempt);
  call.started = true;
  let returned: unknown;
  try {
    // The function may change its input, and the next attempt must not see that.
    returned = tool.execute(tool.retry ? copyData(call.parsed, new Map()) : call.parsed, injected);
    if (isGenerator(returned)) returned = drain(returned, attempt);
    if (!isThenable(returned)) return succeed(attempt, returned);
  } catch (thrown) {
    return fail(attempt, thrown, undefined);
  }

  const work = call.hold ? holdUntilSettled(call, returned) : returned;
  return new Promise((resolve) => {
    const onValue = (value: unknown): void => resolve(succeed(attempt, value));
    const onFailure = (thrown: unknown): void => resolve(fail(attempt, thrown, work));
    race(work, lineage.signals, tool.timeout, onValue, onFailure);
  });
}

function holdUntilSettled({ hold }: Call, work: PromiseLike<unknown>): Promise<unknown> {
  hold?.retain();
  return Promise.resolve(work).finally(hold?.release);
}

function succeed(attempt: Attempt, value: unknown): Outcome {
  // Whatever the function made of a sibling's pause, the call pauses.
  if (attempt.pausedBy) return fail(attempt, undefined, undefined);
  attempt.over = true;
  attempt.call.returned = value;
  return undefined;
}

async function fail(
  attempt: Attempt,
  thrown: unknown,
  work: PromiseLike<unknown> | undefined,
): Promise<ToolResult | undefined> {
  const { call } = attempt;
  const { retry, timeout } = call.tool;
  attempt.over = true;
  if (isA(Stop, thrown)) attempt.abort(thrown.reason ?? new DOMException("The call timed out.", "TimeoutError"));
  await endNestedCalls(attempt);
  if (attempt.pausedBy) return pending(call, attempt.pausedBy);

  const result = failureFrom(call, thrown, attempt.lostWrite);
  const mayPass = result.error.code === "timeout" || (result.error.code === "unexpected_error" && !call.hostError);
  if (!retry || attempt.number >= retry.attempts || !mayPass) return result;
  // Under a lock, a second attempt beside a first that ignored its signal would be two at a time.
  if (call.hold && work) await within(Promise.allSettled([work]), call.lineage.signals, timeout);
  if (retry.delay > 0) await sleep(retry.delay, call.lineage.signals);
  return enter(call, attempt.number + 1);
}

/** How a failed attempt ends depends on the writes that it left running. */
async function endNestedCalls(attempt: Attempt): Promise<void> {
  if (!attempt.running?.size) return;
  const ended = Promise.allSettled(attempt.running);
  try {
    await within(ended, [], attempt.call.tool.timeout);
  } catch (stop) {
    attempt.abort(stop);
    await ended;
  }
}
