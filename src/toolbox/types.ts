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

export type ToolboxOptions<Context = NoContext> = {
  /** Says whom a call acts for, which scopes keys, caches and approvals. `"shared"` declares that all callers are one. */
  actor?: "shared" | ((values: Context) => string);
  /** Where keys, approvals and runs are kept. The default is in memory. */
  store?: Store;
  bus?: Bus;
  /** Outermost first. */
  middleware?: readonly Middleware<Context>[];
  /** Rules that can deny any call, or have it wait for approval. They also hold for nested calls. */
  policy?: readonly PolicyRule<Context>[];
  quotas?: readonly Quota<Context>[];
  /** Hears of every call that is not a read, and of every denial. */
  audit?: AuditSink;
  onEvent?: Listener;
  limits?: Partial<Limits>;
  /** `false` refuses arguments that would need any repair. */
  repair?: boolean;
  /** Turns texts into vectors, so that search finds by meaning as well as by words. */
  embed?: Embed;
};

/** Only tools with `enabled` read the context when tools are listed. */
type ListOptions<Context> = { context?: Holding<Context> };

type ActorValues<Context> = (actor: string) => Holding<Context> | Promise<Holding<Context>>;

/** The last parameter of `resumeReady`, whose `context` gives the values for each actor that has something to resume. */
export type ReadyOptionsFor<Context> = NoContext extends Context
  ? [options?: Omit<CallOptions, "key"> & { context?: ActorValues<Context> }]
  : [options: Omit<CallOptions, "key"> & { context: ActorValues<Context> }];

/** A set of tools that takes a model's calls and gives results. */
export interface Toolbox<Context = NoContext> extends Needs<Context> {
  /** What this caller's model may see, less deferred tools. */
  specs(options?: ListOptions<Context>): ToolSpec[];
  execute(call: ToolCall, ...options: OptionsFor<Context, CallOptions>): Promise<ToolResult>;
  /** Runs the calls at once. Results are in call order, and nothing is thrown until all have ended. */
  executeAll(calls: readonly ToolCall[], ...options: OptionsFor<Context, CallOptions>): Promise<ToolResult[]>;
  /** This caller's tools that best match the words, deferred ones included. The default `limit` is 5. */
  search(query: string, options?: ListOptions<Context> & { limit?: number }): Promise<ToolSpec[]>;

  /** A toolbox with these values bound for good: a caller's context cannot override them. */
  provide<Values extends object>(values: Values & Partial<Context>): Toolbox<Remaining<Context, Values>>;
  filter(keep: (spec: ToolSpec) => boolean): Toolbox<Context>;
  /** A toolbox with this text, as it is, in front of every name. */
  prefix(text: string): Toolbox<Context>;

  /** Decides an approval, once. It authorises nobody: check who may call it. */
  decide(approvalId: string, decision: Decision): Promise<void>;
  /**
   * Answers a question, an event or a client call, once. The same value again does nothing, since webhooks repeat.
   * It authorises nobody: check who may call it.
   */
  answer(pauseId: string, value: unknown, options?: { by?: string }): Promise<void>;
  /** Takes a paused call through the pipeline again, by the id of any of its pauses. Later resumes replay its result. */
  resume(pauseId: string, ...options: OptionsFor<Context, Omit<CallOptions, "key">>): Promise<ToolResult>;
  /** Resumes every call outside a run that is ready or whose process died. Many processes may call it at once. */
  resumeReady(...options: ReadyOptionsFor<Context>): Promise<ToolResult[]>;
  /** A page of the pauses in the store, oldest first. */
  pauses(query?: PauseQuery): Promise<Pause[]>;
  /** The approvals in the store that wait for a decision, of every actor, oldest first. */
  approvals(): Promise<Approval[]>;
  /** One approval, with who decided it, when and why. */
  approval(approvalId: string): Promise<Approval | undefined>;
  /** The keyed writes in the store that may or may not have happened, of every actor, oldest first. */
  unknownOutcomes(): Promise<UnknownOutcome[]>;
  /** Records what really became of one of those. */
  settle(id: string, settlement: Settlement): Promise<void>;
  /** Erases an actor's calls, pauses, runs and threads from the store and the cache. It throws while one of them runs. */
  forget(actor: string): Promise<void>;
}
