import type { HostKey } from "../context/keys.js";
import type { Needs, NoContext, OptionsFor } from "../context/needs.js";
import type { CallOptions } from "../pipeline/options.js";
import type { Awaitable } from "../protocol/awaitable.js";
import type { Listener, ToolEvent } from "../protocol/events.js";
import type { Message, Model, ToolChoice, Usage } from "../protocol/model.js";
import type { RunResult, RunSnapshot, RunState } from "../protocol/run.js";
import type { Tool } from "../tool/built-tool.js";
import type { Schema, ToolOptions } from "../tool/definition.js";
import type { ReadyOptionsFor, Toolbox } from "../toolbox/types.js";
import type { Thread, ThreadInfo, ThreadQuery } from "./thread/types.js";

/** Limits the messages that the model sees by their tokens. The system prompt and the tools are not counted. */
export type TokenWindow = {
  tokens: number;
  /** Summarises what falls out of the window, for the model to see in its place. */
  summarize?: Model;
  /** The tokens in one message. The default is an estimate, at four bytes a token. */
  count?: (message: Message) => number;
};

/** What `prepareStep` is told. */
export type StepInfo<Context = NoContext> = {
  /** Counts from 1 in each run. */
  step: number;
  /** What the model is about to be shown. */
  messages: readonly Message[];
  /** The tokens that this run's replies have used so far. */
  usage: Usage;
  totalUsage: Usage;
  context: Context;
};

/** What `prepareStep` may change, for one step. */
export type StepChoices = {
  model?: Model;
  /** Replaces the agent's own `instructions`. */
  instructions?: string;
  /** Which of the agent's tools to offer, as a list or as `box.filter(...)`. A call to any other does not run. */
  tools?: readonly (string | Needs<never>)[] | Needs<never>;
  toolChoice?: ToolChoice;
};

/** What `agent()` takes. */
export type AgentOptions<Context = NoContext, Output = unknown> = {
  model: Model;
  tools: Toolbox<Context>;
  /** The start of the system prompt. The `instructions` of each offered tool follow it. */
  instructions?: string | ((values: NoInfer<Context>) => string);
  /** A schema for the final answer, which then is `run.output`. The model gives it by calling `final_answer`. */
  output?: Schema<unknown, Output>;
  /** How often the model may be asked in one run. The default is 20. */
  maxSteps?: number;
  /**
   * Limits what the model sees to the run's input and this many of the latest messages, or as many as fit in `tokens`.
   */
  window?: number | TokenWindow;
  /** Called before each request to the model. If it throws, the run ends as `failed`, and can be resumed. */
  prepareStep?: (step: StepInfo<NoInfer<Context>>) => Awaitable<StepChoices | undefined | void>;
  /** Labels the run's events and spans, and tells this agent's runs from others in the store. */
  name?: string;
  /** Milliseconds that a thread is kept once it is idle and nothing in it waits. The default is 90 days. */
  keepThreads?: number;
  onEvent?: Listener;
};

export type RunOptions<State = RunState> = CallOptions & {
  /**
   * Your name for the run, by which you can resume it after a crash. Running the same id with the same input again
   * resumes it too. The option `key` means the same.
   */
  id?: string;
  /** The first value of `run.state`, which is copied. */
  state?: State;
};

export type AgentToolOptions<Context> = Omit<
  ToolOptions<{ input: string }, string, Context, Context>,
  "effect" | "retry" | "cache"
> & {
  name: string;
  description: string;
  /** Context values that the agent's middleware or instructions read, and that none of its tools injects. */
  inject?: { readonly [Name in keyof Context]?: HostKey<Context[Name], boolean> };
};

/** A model with tools, in a loop. */
export interface Agent<Context = NoContext, Output = unknown> extends Needs<Context> {
  /** Starts from a user's text, or continues a conversation, whose last user message becomes `run.input`. */
  run<State extends object = RunState>(
    input: string | readonly Message[],
    ...options: OptionsFor<Context, RunOptions<State>>
  ): Promise<RunResult<State, Output>>;
  /** The run's events, the last of which holds its result. Leaving early cancels the run. */
  stream<State extends object = RunState>(
    input: string | readonly Message[],
    ...options: OptionsFor<Context, RunOptions<State>>
  ): AsyncGenerator<ToolEvent, RunResult<State, Output>, undefined>;
  /**
   * Continues a run that paused, failed, was aborted or lost its process. A run that has ended gives its result again.
   * Given the id of a thread's turn, it resumes that thread.
   */
  resume<State extends object = RunState>(
    id: string,
    ...options: OptionsFor<Context, Omit<CallOptions, "key">>
  ): Promise<RunResult<State, Output>>;
  /** The same as `resume`, but gives the run's events. Leaving early cancels the run. */
  streamResume<State extends object = RunState>(
    id: string,
    ...options: OptionsFor<Context, Omit<CallOptions, "key">>
  ): AsyncGenerator<ToolEvent, RunResult<State, Output>, undefined>;
  /** Reads a run, or a turn of a thread, and changes nothing. Gives `undefined` if this actor has no such run. */
  get<State extends object = RunState>(
    id: string,
    ...options: OptionsFor<Context, NoContext>
  ): Promise<RunSnapshot<State, Output> | undefined>;
  /** This actor's conversation with this id, which begins with its first `send`. The agent needs a `name`. */
  thread(id: string, ...options: OptionsFor<Context, NoContext>): Thread<Output>;
  /** A page of this actor's threads, the latest to change first. */
  threads(...options: OptionsFor<Context, ThreadQuery>): Promise<ThreadInfo[]>;
  /**
   * Resumes each of this agent's runs and threads whose pause was answered or has expired, or whose process died. Call
   * it on a timer. The agent needs a `name`.
   */
  resumeReady(...options: ReadyOptionsFor<Context>): Promise<RunResult<RunState, Output>[]>;
  /** This agent as a tool of another. It takes a task as text, and gets only the context that its own tools declare. */
  asTool(options: AgentToolOptions<Context>): Tool<{ input: string }, string, Context>;
}
