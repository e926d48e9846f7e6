import type { ApprovalSource } from "./approval.js";
import type { JsonSchema } from "./json.js";

export type PauseKind = "approval" | "question" | "event" | "client";

/** Something that a call waits for. */
export type Pause = {
  /** The id to give to `decide`, `answer` and `resume`. It cannot be guessed. */
  id: string;
  kind: PauseKind;
  /** The tool that waits. */
  name: string;
  /** The model's id for the call, or for the outermost call if this one is nested. */
  callId: string;
  /** The input of the tool that waits. */
  input: unknown;
  actor: string;
  runId?: string;
  threadId?: string;
  /** When the wait began, in milliseconds since the epoch. */
  at: number;
  expiresAt: number;
  /** What to tell the person who is asked. */
  message?: string;
  /** What an answer must look like. For an approval, what an edited input must look like. */
  schema?: JsonSchema;
  from?: ApprovalSource;
};

/**
 * Answers a question, an event or a client call on the spot. Giving `undefined` lets the call pause as usual.
 * `fits` says whether the tool would take a value, so that a person who mistyped can be asked again.
 */
export type Answerer = (pause: Pause, fits: (value: unknown) => Promise<boolean>) => unknown;

/** Whether an adapter may put this pause to its caller, and take the answer. */
export function isForCaller({ kind, from }: Partial<Pick<Pause, "kind" | "from">>): boolean {
  return kind !== "event" && from !== "reviewer";
}

export const DAY = 24 * 60 * 60 * 1000;
export const LONGEST_PAUSE = 366 * DAY;
