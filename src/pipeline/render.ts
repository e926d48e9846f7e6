import { isThenable } from "../protocol/awaitable.js";
import type { ContentPart } from "../protocol/call.js";
import type { ErrorResult, Issue, ToolResult } from "../protocol/result.js";
import { withinGrace } from "../protocol/waiting.js";
import { withinBudget } from "./budget.js";
import { contentFrom, defaultContent, Rendered } from "./content.js";
import type { Call, Frame } from "./frame.js";
import { budgetOf, failure, withCause } from "./results.js";

/** After a cancellation, how long a value that is already there may still take to be checked and written. */
const GRACE = 1000;
const LEAST_PATIENCE = 3000;

/** How long to wait for a validator or a rule. A first use loads code, which a short timeout cannot cover. */
export function patienceOf({ tool }: Call): number {
  return Math.max(tool.timeout, LEAST_PATIENCE);
}

/** Checks a function's value and writes it for the model. The tool has run, so a failure from here on must say that. */
export async function checkAndRender(frame: Frame, value: unknown): Promise<ToolResult> {
  const { output } = frame.tool;
  if (!output) return render(frame, value);
  try {
    const checked = await afterRunning(frame, output.check(value));
    if (!checked.ok) return invalidOutput(frame, "does not match its output schema", checked.issues);
    return await render(frame, checked.value);
  } catch (thrown) {
    return unwritable(frame, thrown);
  }
}

export async function render(frame: Frame, value: unknown): Promise<ToolResult> {
  const { toModel } = frame.tool;
  try {
    if (toModel) return success(frame, value, contentFrom(await afterRunning(frame, toModel(value))));
    if (value instanceof Rendered) return success(frame, value.value, contentFrom(value.content));
    return success(frame, value, defaultContent(value));
  } catch (thrown) {
    return unwritable(frame, thrown);
  }
}

function success(frame: Frame, artifact: unknown, content: ContentPart[]): ToolResult {
  const { callId, name, repairs } = frame;
  return { callId, name, status: "ok", content: withinBudget(content, budgetOf(frame)), artifact, repairs };
}

function afterRunning<T>(frame: Frame, work: T | Promise<T>): T | Promise<T> {
  return isThenable(work) ? withinGrace(work as Promise<T>, frame.lineage.signals, patienceOf(frame), GRACE) : work;
}

function unwritable(frame: Frame, thrown: unknown): ErrorResult {
  return withCause(invalidOutput(frame, "could not be written"), thrown);
}

function invalidOutput(frame: Frame, fault: string, issues?: Issue[]): ErrorResult {
  const message = `Tool "${frame.name}" did run, but its result ${fault} (call ${frame.callId}).`;
  return failure(frame, "invalid_output", message, issues);
}
