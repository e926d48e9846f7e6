import type { Awaitable } from "../protocol/awaitable.js";
import type { ToolResult } from "../protocol/result.js";
import type { Call } from "./call.js";
import { runCall, runCallThen } from "./pipeline.js";
import { errorOf, valueOf, wasThrown } from "./results.js";

/** Throws what is the host's to handle: its own mistakes, and errors whose `handle*` field is `false`. */
export function throwIfForHost(call: Call, result: ToolResult): ToolResult {
  if (call.hostError) throw call.hostError;
  if (result.status !== "error" || call.tool.policies[result.error.code] !== false) return result;
  // A write that timed out threw nothing, so there is nothing for the policy to rethrow.
  if (result.error.code === "outcome_unknown" && !wasThrown(result.error)) return result;
  throw errorOf(result);
}

/** Runs a call for a model. */
export function runForResult(call: Call): Awaitable<ToolResult> {
  return runCallThen(call, throwIfForHost);
}

/** Runs a call for a program. */
export function runForValue(call: Call): Awaitable<unknown> {
  return runCallThen(call, ({ hostError }, result) => {
    if (hostError) throw hostError;
    return valueOf(result);
  });
}

/** Runs calls at once, and throws for the host only when all have ended. */
export async function runAll(calls: readonly Call[]): Promise<ToolResult[]> {
  const running = calls.map(runCall);
  const results = [];
  for (const [index, result] of running.entries()) results[index] = await result;
  return results.map((result, index) => throwIfForHost(calls[index] as Call, result));
}
