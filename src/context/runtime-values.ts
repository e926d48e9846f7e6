import type { Bus } from "../protocol/bus.js";
import type { Metadata } from "../protocol/events.js";
import type { Run, RunState } from "../protocol/run.js";
import type { ToolSpec } from "../protocol/spec.js";

/** The running call. Pass it as `{ parent }` to nest a call or a run under it. */
export interface CallInfo {
  /** Unique, and minted here. The model's id is `runtime.callId`. */
  readonly id: string;
  readonly name: string;
  readonly tags: readonly string[];
  readonly metadata: Metadata;
  /** Counts from 1. */
  readonly attempt: number;
}

/** What a tool takes and gives, for the compiler alone. */
export interface Typed<Input, Value> {
  readonly name: string;
  readonly "~call"?: (input: Input) => Value;
}

/** The other tools of the toolbox. */
export interface Siblings {
  /** Runs a tool through the pipeline with this call's context, and returns its value or throws. */
  call<Input, Value>(tool: Typed<Input, Value>, input: NoInfer<Input>): Promise<Value>;
  call<Value>(tool: Typed<Record<never, never>, Value>): Promise<Value>;
  call(name: string, input?: unknown): Promise<unknown>;
  /** The specs that best match the words, among the tools that this caller may use. */
  search(query: string, options?: { limit?: number }): Promise<ToolSpec[]>;
}

/** Every value of `runtime`, as a tool receives them. */
export type Runtime<State = RunState> = {
  call: CallInfo;
  signal: AbortSignal;
  progress: (data: unknown) => void;
  idempotencyKey: string;
  callId: string | undefined;
  tools: Siblings | undefined;
  bus: Bus | undefined;
  run: Run<State> | undefined;
};

/** `steps` is no part of `runtime`, since asking for it makes a tool resumable. */
export type RuntimeName = keyof Runtime | "steps";
