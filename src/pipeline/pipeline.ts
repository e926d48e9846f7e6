import { andThen, type Awaitable } from "../protocol/awaitable.js";
import type { ToolResult } from "../protocol/result.js";
import type { Call, Extensions, Step } from "./call.js";
import { announceEnd, announceStart } from "./events.js";
import { failureFrom } from "./results.js";
import { readArguments } from "./steps/arguments.js";
import { execute } from "./steps/execute.js";
import { takeLock } from "./steps/lock.js";
import { extend } from "./steps/extend.js";
import { checkOutput, renderOutput } from "./steps/output.js";
import { takeSlot } from "./steps/slot.js";

/** Before middleware. The tool and its host values were found when the call was prepared. */
const ADMIT: readonly Step[] = [refuseEarly, readArguments, extend];

/** Inside middleware. The slot comes before the lock: the other way round deadlocks with siblings. */
const PERFORM: readonly Step[] = [
  (call) => call.extensions?.lookUpKey(call),
  (call) => call.extensions?.askApproval(call),
  (call) => call.extensions?.consultCache(call),
  takeSlot,
  takeLock,
  (call) => call.extensions?.claimKey(call),
  execute,
  checkOutput,
  renderOutput,
];

const DIRECT: readonly Step[] = [...ADMIT, ...PERFORM];
const WRAPPED: readonly Step[] = [...ADMIT, (call) => (call.extensions as Extensions).throughMiddleware(call, perform)];

/** The one path of every call. It always gives a result, and never throws. */
export function runCall(call: Call): Awaitable<ToolResult> {
  return runCallThen(call, (_call, result) => result);
}

/** The same, with the result handed to `deliver` at once, which saves the promise that a `then` would make. */
export function runCallThen<T>(call: Call, deliver: (call: Call, result: ToolResult) => T): Awaitable<T> {
  announceStart(call);
  const finish = (result: ToolResult): T => deliver(call, end(call, result));
  const delivered =
    call.entry.middleware.length > 0
      ? runSteps(call, WRAPPED, 0, finish)
      : runSteps(call, DIRECT, 0, (result) => andThen(conclude(call, result), finish));
  if (delivered instanceof Promise) call.lineage.above?.track(delivered);
  return delivered;
}

function perform(call: Call): Awaitable<ToolResult> {
  return runSteps(call, PERFORM, 0, (result) => conclude(call, result));
}

function refuseEarly(call: Call): ToolResult | undefined {
  return call.refusal?.();
}

/** Records the result, and only then gives back the slot and the lock. */
function conclude(call: Call, result: ToolResult): Awaitable<ToolResult> {
  const recorded = call.extensions?.record(call, result) ?? result;
  return recorded instanceof Promise ? recorded.then((stored) => call.cleanUp(stored)) : call.cleanUp(recorded);
}

function end(call: Call, result: ToolResult): ToolResult {
  const { above } = call.lineage;
  if (above && result.status === "error" && result.error.code === "outcome_unknown") above.lostWrite = true;
  announceEnd(call, result);
  return result;
}

/** Runs steps until one gives a result or throws, waiting only for those that must wait, then hands the result on. */
function runSteps<T>(
  call: Call,
  steps: readonly Step[],
  from: number,
  finish: (result: ToolResult) => Awaitable<T>,
): Awaitable<T> {
  let outcome: ReturnType<Step>;
  let next = from;
  try {
    do outcome = (steps[next++] as Step)(call);
    while (outcome === undefined);
  } catch (thrown) {
    outcome = failureFrom(call, thrown);
  }
  if (!(outcome instanceof Promise)) return finish(outcome);
  return outcome.then(
    (result) => (result ? finish(result) : runSteps(call, steps, next, finish)),
    (thrown: unknown) => finish(failureFrom(call, thrown)),
  );
}
