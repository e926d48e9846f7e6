import type { StoredApproval } from "../journal/records.js";
import { requestOf } from "../protocol/approval.js";
import type { ContentPart } from "../protocol/call.js";
import { CallError, SetupError, ToolError } from "../protocol/errors.js";
import { withHidden } from "../protocol/hidden.js";
import type { ErrorCode, ErrorResult, Issue, PendingResult, ResultError, ToolResult } from "../protocol/result.js";
import { withinBudget } from "./budget.js";
import type { Call } from "./call.js";
import { synchronous } from "./synchronous.js";
import { Stop } from "./waiting.js";

/** Marks an error result whose `cause` is what the tool, or code around it, threw. */
const THROWN = Symbol("thrown");

export function budgetOf(call: Call): number {
  return call.tool.maxOutput ?? call.entry.settings.outputChars;
}

export function failure(call: Call, code: ErrorCode, message: string, issues?: Issue[]): ErrorResult {
  const error: ResultError = issues ? { code, message, issues } : { code, message };
  const content: ContentPart[] = withinBudget([{ type: "text", text: message }], budgetOf(call));
  return { callId: call.callId, name: call.name, status: "error", content, error };
}

export function withCause(result: ErrorResult, cause: unknown): ErrorResult {
  withHidden(result.error, "cause", cause);
  return result;
}

export function pending(call: Call, approval: StoredApproval): PendingResult {
  return { callId: call.callId, name: call.name, status: "pending", content: [], approval: requestOf(approval) };
}

export function unknownOutcome(call: Call, what: string): ErrorResult {
  const advice = "It may have taken effect. Do not repeat it without checking first.";
  return failure(call, "outcome_unknown", `The call to "${call.name}" ${what} (call ${call.callId}). ${advice}`);
}

/** The text that a `handle*` field sets. One that fails or gives no text leaves the usual one. */
export function textByPolicy(call: Call, code: ErrorCode, error: () => unknown): string | undefined {
  const policy = call.tool.policies[code];
  try {
    const text = typeof policy === "function" ? synchronous(policy(error()), "error handler", call.name) : policy;
    return typeof text === "string" && text.trim() ? text : undefined;
  } catch {
    return undefined;
  }
}

/** Anything can be thrown, even a proxy that throws again when it is looked at. */
export function isA<Kind>(kind: abstract new (...parameters: never[]) => Kind, thrown: unknown): thrown is Kind {
  try {
    return thrown instanceof kind;
  } catch {
    return false;
  }
}

/** The result of a call in which something was thrown. Only a `ToolError`'s text reaches the model. */
export function failureFrom(call: Call, thrown: unknown, lostWrite = false): ErrorResult {
  const mayHaveWritten = lostWrite || ((call.started || call.mayHaveRun === true) && call.tool.effect === "write");
  if (isA(Stop, thrown)) return stopped(call, thrown, mayHaveWritten);
  if (isA(SetupError, thrown)) call.hostError = thrown;
  if (isA(CallError, thrown) && !mayHaveWritten && (thrown.code === "denied" || thrown.code === "approval_required")) {
    return withCause(failure(call, thrown.code, thrown.message), thrown);
  }

  let result: ErrorResult;
  if (isA(ToolError, thrown)) {
    Reflect.set(thrown, "callId", call.callId);
    result = failure(
      call,
      "tool_error",
      String(thrown.message).trim() ? String(thrown.message) : `Tool "${call.name}" failed.`,
    );
  } else if (mayHaveWritten) result = unknownOutcome(call, "failed midway");
  else result = failure(call, "unexpected_error", `Tool "${call.name}" failed (call ${call.callId}).`);

  const text = textByPolicy(call, result.error.code, () => thrown);
  if (text) result = failure(call, result.error.code, text);
  withHidden(result.error, THROWN, true);
  return withCause(result, thrown);
}

function stopped(call: Call, { code, awaited, reason }: Stop, mayHaveWritten: boolean): ErrorResult {
  const what = code === "timeout" ? `timed out after ${call.tool.timeout} ms` : "was cancelled";
  const when = call.started ? "" : awaited ? ` while waiting for ${awaited}` : " before it started";
  const result = mayHaveWritten
    ? unknownOutcome(call, what)
    : failure(call, code, `The call to "${call.name}" ${what}${when}.`);
  return reason === undefined ? result : withCause(result, reason);
}

export function wasThrown(error: ResultError): boolean {
  return THROWN in error;
}

export function callErrorOf({ callId, error: { code, message, issues, cause } }: ErrorResult): CallError {
  return new CallError(code, message, { issues, callId, ...(cause !== undefined && { cause }) });
}

/** What to throw for a failed call: the tool's own error, else a `CallError`. */
export function errorOf(result: ErrorResult): unknown {
  const { error, callId } = result;
  if (wasThrown(error)) return error.cause;
  // A replayed result has lost the error itself.
  return error.code === "tool_error" ? Object.assign(new ToolError(error.message), { callId }) : callErrorOf(result);
}

/** The value of a call that cannot pause, or its error thrown. */
export function valueOf(result: ToolResult): unknown {
  if (result.status === "ok") return result.artifact;
  if (result.status === "error") throw errorOf(result);
  throw new CallError("approval_required", `The call to "${result.name}" waits for approval.`, {
    callId: result.callId,
  });
}
