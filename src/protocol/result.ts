import type { ApprovalRequest } from "./approval.js";
import type { ContentPart } from "./call.js";
import type { Pause } from "./pause.js";
import type { Repair } from "./repair.js";

/** Why a call failed. */
export type ErrorCode =
  | "unknown_tool"
  | "invalid_arguments"
  | "truncated_arguments"
  | "tool_error"
  | "unexpected_error"
  | "invalid_output"
  | "timeout"
  | "aborted"
  | "outcome_unknown"
  | "denied"
  | "approval_required"
  | "key_conflict";

/** One fault in a value. `path` is a JSON Pointer. */
export type Issue = { path: string; message: string };

/** The `error` of a failed call. */
export type ResultError = {
  code: ErrorCode;
  message: string;
  issues?: Issue[];
  /** The names of the nested writes that finished before the call failed, in order. They were not undone. */
  completed?: string[];
  /** What was thrown. It is for your application, and not enumerable, so it stays out of JSON. */
  cause?: unknown;
};

/** The fields of every result. */
type ResultBase = {
  callId: string;
  name: string;
  /** What the model is to see. */
  content: ContentPart[];
  /** The result is from the store or the cache, and the tool did not run again. */
  replayed?: true;
  /** The `untrusted` tools whose words this result may hold: its own tool, or tools that it called. */
  untrusted?: string[];
};

/** A call that succeeded. `content` is for the model, and `artifact` is the function's own value, for your application. */
export type OkResult<Artifact = unknown> = ResultBase & {
  status: "ok";
  artifact: Artifact;
  repairs: Repair[];
  /** What the tool's `toUi` made of the value, as JSON. */
  ui?: unknown;
};
/** A call that failed or was refused. `content` tells the model why. */
export type ErrorResult = ResultBase & { status: "error"; error: ResultError };
/** A call that has paused. Answer its pauses and resume the call before anything goes to a model. */
export type PendingResult = ResultBase & {
  status: "pending";
  /** The first of `pauses`, whatever its kind. */
  approval: ApprovalRequest;
  /** All that the call waits for. */
  pauses: Pause[];
};

/** The one result of a call. Tell the kinds apart by `status`. */
export type ToolResult<Artifact = unknown> = OkResult<Artifact> | ErrorResult | PendingResult;

/** The text parts of a result or a message, joined. */
export function textOf({ content }: { readonly content: readonly ContentPart[] }): string {
  let text: string | undefined;
  for (const part of content) if (part.type === "text") text = text === undefined ? part.text : `${text}\n${part.text}`;
  return text ?? "";
}
