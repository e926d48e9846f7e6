import type { Bus } from "../protocol/bus.js";
import type { Metadata } from "../protocol/events.js";
import type { Run, RunState } from "../protocol/run.js";
import type { ToolSpec } from "../protocol/spec.js";

/** The running call. Pass it as `{ parent }` to nest a call or a run under it. */
export interface CallInfo {
  /** Toolhaft's unique id for the call. The model's own id is `runtime.callId`. */
  readonly id: string;
  readonly name: string;
  readonly tags: readonly string[];
  readonly metadata: Metadata;
  /** Which attempt this is, from 1, for a tool with `retry`. */
  readonly attempt: number;
}

/** Any tool with this input and value. */
export interface Typed<Input, Value> {
  readonly name: string;
  readonly "~call"?: (input: Input) => Value;
}

/** What `runtime.tools` gives: the way for one tool to call or find others. */
export interface Siblings {
  /** Makes a nested call, with this call's context and all the usual checks. It returns the tool's value, or throws. */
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
