import type { CallOptions } from "../../pipeline/options.js";
import type { ContentPart } from "../../protocol/call.js";
import type { ToolEvent } from "../../protocol/events.js";
import type { Message } from "../../protocol/model.js";
import type { RunResult, RunState } from "../../protocol/run.js";

export type SendOptions = CallOptions & {
  /**
   * If the last message got no reply, this one takes its place, since a message that the provider refuses would fail
   * every later turn too. With `"if_refused"`, only if the provider's answer was a 400, 413 or 422.
   */
  replaceUnanswered?: boolean | "if_refused";
};

/** A conversation that is kept in the toolbox's store. Each message that you send starts a turn, which is a run. */
export interface Thread<Output = unknown> {
  readonly id: string;
  /** Adds the user's message and lets the model answer, once any turn in progress has ended. A repeated `key` adds nothing. */
  send(message: string | readonly ContentPart[], options?: SendOptions): Promise<RunResult<RunState, Output>>;
  /** The same as `send`, but gives the turn's events. Leaving early cancels the turn. */
  stream(
    message: string | readonly ContentPart[],
    options?: SendOptions,
  ): AsyncGenerator<ToolEvent, RunResult<RunState, Output>, undefined>;
  /** Runs the waiting calls that have been answered, and takes up a turn that failed, was stopped or lost its process. */
  resume(options?: Omit<CallOptions, "key">): Promise<RunResult<RunState, Output>>;
  /** The same as `resume`, but gives the turn's events. Leaving early cancels the turn. */
  streamResume(options?: Omit<CallOptions, "key">): AsyncGenerator<ToolEvent, RunResult<RunState, Output>, undefined>;
  /**
   * Cancels the turn in progress, even in another process, and waits for it to end. Gives `false` if there was none.
   */
  stop(): Promise<boolean>;
  /** The whole conversation as the model was given it. It is empty if nothing has been sent. */
  messages(): Promise<Message[]>;
  /** Stops any turn, withdraws the thread's pauses and erases its messages. */
  delete(): Promise<void>;
}

/** One thread in the list from `agent.threads()`. Times are in milliseconds since the epoch. */
export type ThreadInfo = { id: string; createdAt: number; updatedAt: number };

export type ThreadQuery = {
  /** The default is 100. */
  limit?: number;
  /** The last id of the page before. */
  after?: string;
};
