import type { Holding, Needs, NoContext, OptionsFor, Remaining } from "../context/needs.js";
import type { PauseQuery } from "../journal/pauses.js";
import type { Settlement, UnknownOutcome } from "../journal/unknown-outcomes.js";
import type { CallOptions, Middleware } from "../pipeline/options.js";
import type { Approval, Decision } from "../protocol/approval.js";
import type { Bus } from "../protocol/bus.js";
import type { ToolCall } from "../protocol/call.js";
import type { Listener } from "../protocol/events.js";
import type { Limits } from "../protocol/limits.js";
import type { Pause } from "../protocol/pause.js";
import type { AuditSink, PolicyRule, Quota } from "../protocol/policy.js";
import type { ToolResult } from "../protocol/result.js";
import type { ToolSpec } from "../protocol/spec.js";
import type { Store } from "../protocol/store.js";
import type { Embed } from "./search/index.js";

/** A tool or a toolbox, whatever it needs. */
export type Member = Needs<never> & ({ readonly spec: ToolSpec } | { readonly executeAll: unknown });

/** The second argument of `toolbox()`. */
export type ToolboxOptions<Context = NoContext> = {
  /**
   * Says whom a call acts for, to keep each user's keys, cached results and runs apart. `"shared"` treats all callers
   * as one.
   */
  actor?: "shared" | ((values: Context) => string);
  /** Where keys, approvals and runs are kept. The default is in memory. */
  store?: Store;
  bus?: Bus;
  /** Functions that wrap every call. The first in the list is the outermost. */
  middleware?: readonly Middleware<Context>[];
  /** Rules that can deny any call, or have it wait for approval. They also hold for nested calls. */
  policy?: readonly PolicyRule<Context>[];
  /** Limits on how much some tools may do in a window of time. */
  quotas?: readonly Quota<Context>[];
  /** Gets an entry for each thing that happens to a call that is not a read, and for every denial. */
  audit?: AuditSink;
  onEvent?: Listener;
  limits?: Partial<Limits>;
  /** `false` refuses arguments that would need any repair. */
  repair?: boolean;
  /** Turns texts into vectors, so that search finds by meaning as well as by words. */
  embed?: Embed;
};

/** You need to pass `context` only if some tool has `enabled`. */
type ListOptions<Context> = { context?: Holding<Context> };

type ActorValues<Context> = (actor: string) => Holding<Context> | Promise<Holding<Context>>;

/** The last parameter of `resumeReady`, whose `context` gives the values for each actor that has something to resume. */
export type ReadyOptionsFor<Context> = NoContext extends Context
  ? [options?: Omit<CallOptions, "key"> & { context?: ActorValues<Context> }]
  : [options: Omit<CallOptions, "key"> & { context: ActorValues<Context> }];

/** A set of tools that takes a model's calls and gives results. */
export interface Toolbox<Context = NoContext> extends Needs<Context> {
  /** The tools to show to this caller's model. Deferred tools are left out. */
  specs(options?: ListOptions<Context>): ToolSpec[];
  /** Runs one call and gives its result. A bad call or a failing tool gives an error result, and does not throw. */
  execute(call: ToolCall, ...options: OptionsFor<Context, CallOptions>): Promise<ToolResult>;
  /** Runs the calls concurrently, and gives the results in their order. If one call throws, the others end first. */
  executeAll(calls: readonly ToolCall[], ...options: OptionsFor<Context, CallOptions>): Promise<ToolResult[]>;
  /** This caller's tools that best match the words, deferred ones included. The default `limit` is 5. */
  search(query: string, options?: ListOptions<Context> & { limit?: number }): Promise<ToolSpec[]>;

  /** A toolbox with these context values built in. A caller's context cannot override them. */
  provide<Values extends object>(values: Values & Partial<Context>): Toolbox<Remaining<Context, Values>>;
  /** A toolbox with only the tools that `keep` accepts. */
  filter(keep: (spec: ToolSpec) => boolean): Toolbox<Context>;
  /** A toolbox with this text, as it is, in front of every name. */
  prefix(text: string): Toolbox<Context>;

  /** Approves or denies a paused call, once. It does not check who is deciding, so your application must. */
  decide(approvalId: string, decision: Decision): Promise<void>;
  /**
   * Answers a question, an event or a client call, once. The same value again does nothing, since webhooks repeat. It
   * does not check who is answering, so your application must.
   */
  answer(pauseId: string, value: unknown, options?: { by?: string }): Promise<void>;
  /** Continues a paused call, by the id of any of its pauses. Resuming a call that has ended gives its result again. */
  resume(pauseId: string, ...options: OptionsFor<Context, Omit<CallOptions, "key">>): Promise<ToolResult>;
  /**
   * Resumes each call outside an agent whose pause was answered or has expired, or whose process died. Call it on a
   * timer, from any number of processes.
   */
  resumeReady(...options: ReadyOptionsFor<Context>): Promise<ToolResult[]>;
  /** A page of the pauses in the store, oldest first. */
  pauses(query?: PauseQuery): Promise<Pause[]>;
  /** The approvals in the store that wait for a decision, of every actor, oldest first. */
  approvals(): Promise<Approval[]>;
  /** One approval, with who decided it, when and why. */
  approval(approvalId: string): Promise<Approval | undefined>;
  /** The keyed writes in the store that may or may not have happened, of every actor, oldest first. */
  unknownOutcomes(): Promise<UnknownOutcome[]>;
  /** Records whether a write from `unknownOutcomes` really happened. */
  settle(id: string, settlement: Settlement): Promise<void>;
  /** Erases an actor's calls, pauses, runs and threads from the store and the cache. It throws while one of them runs. */
  forget(actor: string): Promise<void>;
}
