// The results that the pipeline itself gives, and the way back from a result to a value or an error.
import { StoreFailure } from "../journal/handle.js";
import type { Writes } from "../journal/journal.js";
import { requestOf } from "../protocol/approval.js";
import type { ContentPart } from "../protocol/call.js";
import { copyData } from "../protocol/copy.js";
import { CallError, SetupError, ToolError } from "../protocol/errors.js";
import { fullTexts } from "../protocol/full-text.js";
import { withHidden } from "../protocol/hidden.js";
import type { Pause } from "../protocol/pause.js";
import type { ErrorCode, ErrorResult, Issue, PendingResult, ResultError, ToolResult } from "../protocol/result.js";
import { synchronous } from "../protocol/synchronous.js";
import { Stop } from "../protocol/waiting.js";
import { withinBudget } from "./budget.js";
import type { Call, Frame } from "./frame.js";
import type { Outcome } from "./outcome.js";

/** As much of a call as a result needs. */
type Subject = Pick<Call, "callId" | "name" | "tool" | "entry"> & Partial<Pick<Call, "parent">>;

/** Marks an error result whose `cause` is what the tool, or code around it, threw. */
const THROWN = Symbol("thrown");

export const MAY_HAVE_HAPPENED = "It may have taken effect. Do not repeat it without checking first.";

export function budgetOf({ tool, entry, parent }: Subject): number {
  // A script reads a result in the model's place, and has room for all of it.
  if (parent?.frame.tool.onlyNests) return Infinity;
  return tool.maxOutput ?? entry.settings.outputChars;
}

export function failure(call: Subject, code: ErrorCode, message: string, issues?: Issue[]): ErrorResult {
  const error: ResultError = issues ? { code, message, issues } : { code, message };
  const content: ContentPart[] = withinBudget([{ type: "text", text: message }], budgetOf(call));
  return { callId: call.callId, name: call.name, status: "error", content, error };
}

export function withCause(result: ErrorResult, cause: unknown): ErrorResult {
  if (cause !== undefined) withHidden(result.error, "cause", cause);
  return result;
}

export function pending({ callId, name }: Pick<Call, "callId" | "name">, pauses: Pause[]): PendingResult {
  return { callId, name, status: "pending", content: [], approval: requestOf(pauses[0] as Pause), pauses };
}

export function unknownOutcome(call: Subject, what: string): ErrorResult {
  return failure(
    call,
    "outcome_unknown",
    `The call to "${call.name}" ${what} (call ${call.callId}). ${MAY_HAVE_HAPPENED}`,
  );
}

/** For a failure outside a call's function: names the writes that its journal has finished. */
export function withCompleted({ journal, path }: Call, result: ErrorResult): ErrorResult {
  return naming(result, { completed: journal?.writesBelow(path).completed ?? [], doubtful: [] });
}

export function unknownAfter(call: Call, what: string): ErrorResult {
  return withCompleted(call, unknownOutcome(call, what));
}

export function denied(call: Subject, reason: string | undefined): ErrorResult {
  const why = reason ? ` Reason: ${reason}` : "";
  return failure(call, "denied", `The call to "${call.name}" was denied and did not run.${why}`);
}

export function denialOf(frame: Frame, reason: string | undefined): Outcome {
  return { kind: "refused", result: denied(frame, reason), wrote: "no", reason, input: frame.input };
}

export function deniedForNow(frame: Frame, reason: string): Outcome {
  return { ...denialOf(frame, reason), isForNow: true };
}

/** Marks a result as holding the words of these untrusted tools too. */
export function withUntrusted(result: ToolResult, names: readonly string[] = []): ToolResult {
  return names.length === 0 ? result : { ...result, untrusted: [...new Set([...(result.untrusted ?? []), ...names])] };
}

export function isUnknown(result: ToolResult): boolean {
  return result.status === "error" && result.error.code === "outcome_unknown";
}

/** Adds a sentence that the model must see, however little room the result has. */
export function withNote(result: ToolResult, note: string): ToolResult {
  const content: ContentPart[] = [...result.content, { type: "text", text: note }];
  const fullText = fullTexts.get(result.content);
  if (fullText !== undefined) fullTexts.set(content, fullText);
  return { ...result, content };
}

/** A parent's failure must not read as if the writes below it had not been made. */
export function naming(result: ErrorResult, { completed, doubtful }: Writes): ErrorResult {
  if (completed.length > 0) result.error.completed = completed;
  const sentences = [
    completed.length > 0 && `Before that, these calls finished and were not undone: ${listOf(completed)}.`,
    doubtful.length > 0 && `It also began ${listOf(doubtful.map(({ name }) => name))}. ${MAY_HAVE_HAPPENED}`,
  ].filter(Boolean);
  return sentences.length > 0 ? (withNote(result, sentences.join(" ")) as ErrorResult) : result;
}

const LISTED_NAMES = 50;

function listOf(names: readonly string[]): string {
  const counts = new Map<string, number>();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  const items = Array.from(counts, ([name, count]) => JSON.stringify(name) + (count > 1 ? ` (${count} times)` : ""));
  const more = items.length > LISTED_NAMES ? `, and ${items.length - LISTED_NAMES} more` : "";
  return items.slice(0, LISTED_NAMES).join(", ") + more;
}

/** The text that a `handle*` field sets. One that fails or gives no text leaves the usual one. */
export function textByPolicy(call: Subject, code: ErrorCode, error: () => unknown): string | undefined {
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

/** How far a call had got when it failed: nowhere, into its function, or so far that it may have changed something. */
export type Progress = "none" | "entered" | "may have written";

/** The result of a call in which something was thrown. Only a `ToolError`'s text reaches the model. */
export function failureFrom(call: Subject, thrown: unknown, progress: Progress): ErrorResult {
  if (isA(StoreFailure, thrown)) return failureFrom(call, thrown.cause, progress);
  if (isA(Stop, thrown)) return stopped(call, thrown, progress);
  const isInDoubt = progress === "may have written";
  if (isA(CallError, thrown) && !isInDoubt && isPassedOn(call, thrown)) {
    return withCause(failure(call, thrown.code, thrown.message), thrown);
  }

  let result: ErrorResult;
  if (isA(ToolError, thrown)) {
    Reflect.set(thrown, "callId", call.callId);
    const text = String(thrown.message).trim() ? String(thrown.message) : `Tool "${call.name}" failed.`;
    result = failure(call, "tool_error", text);
  } else if (isInDoubt) result = unknownOutcome(call, "failed midway");
  else result = failure(call, "unexpected_error", `Tool "${call.name}" failed (call ${call.callId}).`);

  const text = textByPolicy(call, result.error.code, () => thrown);
  if (text) result = failure(call, result.error.code, text);
  withHidden(result.error, THROWN, true);
  withHidden(result.error, "cause", thrown);
  return result;
}

/** A nested call's denial is its parent's too, as is the expiry of a question or an event. */
export function isPassedOn({ tool }: Subject, { code }: CallError): boolean {
  return code === "denied" || code === "approval_required" || (code === "timeout" && tool.injection.hasSteps);
}

function stopped(call: Subject, { code, awaited, reason }: Stop, progress: Progress): ErrorResult {
  const what = code === "timeout" ? `timed out after ${call.tool.timeout} ms` : "was cancelled";
  if (progress === "may have written") return withCause(unknownOutcome(call, what), reason);
  const when = progress === "entered" ? "" : awaited ? ` while waiting for ${awaited}` : " before it started";
  return withCause(failure(call, code, `The call to "${call.name}" ${what}${when}.`), reason);
}

/** The outcome of a call in which something was thrown before its function was entered. */
export function refusalFrom(call: Subject, thrown: unknown): Outcome {
  const kind = isA(StoreFailure, thrown) ? "stopped" : "refused";
  return { kind, result: failureFrom(call, thrown, "none"), wrote: "no", hostError: hostErrorIn(thrown) };
}

export function hostErrorIn(thrown: unknown): Error | undefined {
  return isA(SetupError, thrown) ? thrown : undefined;
}

export function wasThrown(error: ResultError): boolean {
  return THROWN in error;
}

/** A result that its holder can change with no effect on the original. */
export function copyOf(result: ToolResult): ToolResult {
  const content = copyData(result.content);
  const fullText = fullTexts.get(result.content);
  if (fullText !== undefined) fullTexts.set(content, fullText);
  return result.status === "ok"
    ? { ...result, content, artifact: copyData(result.artifact, new Map()) }
    : { ...result, content };
}

/** An earlier result, given to this call. */
export function replayOf({ callId, name, repairs }: Frame, earlier: ToolResult): ToolResult {
  const result = { ...earlier, callId, name, replayed: true as const };
  return result.status === "ok" ? { ...result, repairs } : result;
}

export function callErrorOf({ callId, error: { code, message, issues, cause } }: ErrorResult): CallError {
  return new CallError(code, message, { issues, callId, ...(cause !== undefined && { cause }) });
}

/** What to throw for a failed call: the tool's own error, else a `CallError`. */
function errorOf(result: ErrorResult): unknown {
  const { error, callId } = result;
  if (wasThrown(error)) return error.cause;
  // A replayed result has lost the error itself.
  return error.code === "tool_error" ? Object.assign(new ToolError(error.message), { callId }) : callErrorOf(result);
}

/** For a program: the value of a call that cannot pause, or its error thrown. */
export function valueOf(result: ToolResult): unknown {
  if (result.status === "ok") return result.artifact;
  if (result.status === "error") throw errorOf(result);
  throw new CallError("approval_required", `The call to "${result.name}" waits for approval.`, {
    callId: result.callId,
  });
}

/** For a model: the result, unless it is the host's to handle, as its own mistakes are and a `handle*` of `false` asks. */
export function resultForModel({ tool }: Call, { result, hostError }: Outcome): ToolResult {
  if (hostError) throw hostError;
  if (result.status !== "error" || tool.policies[result.error.code] !== false) return result;
  // A write that timed out threw nothing, so there is nothing for the policy to rethrow.
  if (result.error.code === "outcome_unknown" && !wasThrown(result.error)) return result;
  throw errorOf(result);
}
