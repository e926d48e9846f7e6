import type { ApprovalRequest } from "./approval.js";
import type { Message, Usage, UserMessage } from "./model.js";
import type { Pause } from "./pause.js";
import type { ToolResult } from "./result.js";

export type RunStatus = "done" | "paused" | "max_steps" | "truncated" | "refused" | "aborted" | "failed";

/** A JSON object that a run's tools share. */
export type RunState = Record<string, unknown>;

/** How a run ended, or where it paused. */
export type RunResult<State = RunState, Output = unknown> = {
  id: string;
  status: RunStatus;
  /** The model's last text, or the result of a `returnDirect` tool. */
  text: string;
  /** The final answer of an agent that has `output`, once the run is `done`. */
  output?: Output;
  /**
   * The whole history. Every call in it has its result, so a later run can continue from it. A turn of a thread
   * leaves out older messages that the `window` hides: `thread.messages()` has those.
   */
  messages: Message[];
  /** The results of this run's calls, in order. */
  results: ToolResult[];
  /** All that a paused run waits for. */
  pauses: Pause[];
  /** The approvals among `pauses`. */
  approvals: ApprovalRequest[];
  state: State;
  /** The tokens that this run's own replies used. */
  usage: Usage;
  /** `usage`, plus the tokens of summaries and of the agents that this run's tools ran. */
  totalUsage: Usage;
  /** Why the run failed. It is not enumerable, so `JSON.stringify` leaves it out. */
  error?: unknown;
};

/** A run as `agent.get` finds it. `"running"` means that a process is working on it now. It never holds `error`. */
export type RunSnapshot<State = RunState, Output = unknown> = Omit<RunResult<State, Output>, "status" | "error"> & {
  status: RunStatus | "running";
};

/** What the model is shown of a run. A change shows in the next request. */
export interface RunView {
  /** How many messages the window hides. */
  readonly hidden: number;
  /** Shows this many more of the hidden messages. */
  expand(count: number): void;
  /** Offers deferred tools. */
  offer(names: readonly string[]): void;
  /** The uncut text of the latest result with this call id. Providers reuse ids, so a tool's `name` can narrow it. */
  fullText(callId: string, name?: string): string | undefined;
}

/** An agent's run as its tools see it. */
export interface Run<State = RunState> {
  readonly id: string;
  /** Which of the model's replies is being handled, from 1. */
  readonly step: number;
  /** The run's own copy of the message that started it. Changes show in later requests, not in `messages`. */
  input: UserMessage;
  readonly messages: readonly Message[];
  /** The results of this step so far. */
  readonly results: readonly ToolResult[];
  /** Shared by the run's tools, kept across a resume, and never shown to the model. */
  readonly state: State;
  readonly view: RunView;
}
