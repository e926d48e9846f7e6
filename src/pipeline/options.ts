import type { CallInfo } from "../context/runtime-values.js";
import type { Approver } from "../protocol/approval.js";
import type { Bus } from "../protocol/bus.js";
import type { Effect } from "../protocol/call.js";
import type { Listener, Metadata } from "../protocol/events.js";
import type { Answerer } from "../protocol/pause.js";
import type { PendingResult, ToolResult } from "../protocol/result.js";
import type { Run } from "../protocol/run.js";
import type { ToolSpec } from "../protocol/spec.js";

/** The options of every method that starts a call or a run, apart from `context`. */
export type CallOptions = {
  signal?: AbortSignal;
  /** Your name for this call, such as a request id. A repeat under the same key gets the first result. */
  key?: string;
  /**
   * The `runtime.call` of the tool that starts this work. Its listeners, labels, approver and cancellation carry over.
   */
  parent?: Pick<CallInfo, "id">;
  /** Asks for approval on the spot, in place of a pause. */
  approver?: Approver;
  /** Answers questions, events and client calls on the spot, in place of a pause. */
  answerer?: Answerer;
  /** The `untrusted` tools whose results the model has read. An agent keeps track of these itself. */
  untrusted?: readonly string[];
  tags?: readonly string[];
  metadata?: Metadata;
  onEvent?: Listener;
};

/** Options as the pipeline takes them, once the compiler has checked the context. */
export type StartOptions = CallOptions & {
  context?: object;
  /** Nobody could find a pause in this store, so a call that would pause is refused. */
  cannotPause?: boolean;
};

/** Values for `runtime` that a unit test passes to `invoke`. */
export type StandIns = {
  callId?: string;
  tools?: {
    call(tool: string | { readonly name: string }, input?: unknown): Promise<unknown>;
    search?(query: string): Promise<ToolSpec[]>;
  };
  bus?: Bus;
  run?: Run<object>;
};

/** A call as middleware sees it. */
export type MiddlewareCall<Context> = {
  readonly id: string;
  readonly callId: string;
  readonly name: string;
  readonly effect: Effect;
  /** The repaired JSON, before the schema's defaults and transforms. */
  readonly input: unknown;
  readonly context: Context;
  /** The call has run before under its key, so `next` will give that result and run nothing. */
  readonly replay?: boolean;
  readonly tags: readonly string[];
  readonly metadata: Metadata;
};

/** Wraps every call of a toolbox. `next({ ...call, input })` changes the input, which is validated again. */
export type Middleware<Context = unknown> = (
  call: MiddlewareCall<Context>,
  next: (call?: { readonly input: unknown }) => Promise<ToolResult>,
) => MiddlewareResult | Promise<MiddlewareResult>;

/** A pending result that middleware makes up need not list pauses. */
type MiddlewareResult = ToolResult | Omit<PendingResult, "pauses">;
