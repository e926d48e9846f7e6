import type { ApprovalSource } from "./approval.js";
import type { Effect } from "./call.js";
import type { ErrorCode } from "./result.js";

/** A call as a rule sees it, just before it would start. */
export type PolicyCall<Context = unknown> = {
  readonly name: string;
  /** What the function will receive: after middleware, any reviewer's edit, and the schema's defaults and transforms. */
  readonly input: unknown;
  readonly effect: Effect;
  readonly tags: readonly string[];
  readonly actor: string;
  readonly context: Context;
  /** The `untrusted` tools whose results the model, or the parent that makes this call, has read. */
  readonly untrusted: readonly string[];
};

/**
 * What a rule returns: `undefined` to let the call pass, `deny` to refuse it, or `ask` to have it wait for approval.
 */
export type Verdict =
  | undefined
  | { readonly deny: string }
  /** `from` is `"reviewer"` by default. `expiresIn` is in milliseconds. */
  | { readonly ask: string; readonly from?: ApprovalSource; readonly expiresIn?: number };

/** Judges every call of a toolbox. The strictest verdict wins, and a rule that throws stops the call. */
export type PolicyRule<Context = unknown> = (call: PolicyCall<Context>) => Verdict | void | Promise<Verdict | void>;

/** A limit on how much some tools may do in a fixed window of time. It is counted in the store, across processes. */
export type Quota<Context = unknown> = {
  /** Toolboxes that share a store share the count of a quota with this name. */
  readonly name: string;
  /** The default is every tool. */
  readonly tools?: readonly string[];
  readonly limit: number;
  /** The window, in milliseconds. Windows are counted from the epoch, so a day's begins at midnight UTC. */
  readonly every: number;
  /**
   * The number that a call counts for, from the input that its function will receive. The default is 1. A quota may cover
   * several tools, so annotate `input` with the type that you expect. Anything but a number of 0 or more denies the call.
   */
  cost?(input: Record<string, unknown>): unknown;
  /** Whom it is counted for. The default is the actor. */
  readonly per?: (context: Context) => string;
};

/** One thing that happened to a call that is not a read, or to a call that was denied. */
export type AuditEntry = {
  /** An entry that is delivered twice has the same id. */
  id: string;
  type: "refused" | "paused" | "answered" | "expired" | "started" | "finished" | "settled";
  /** Milliseconds since the epoch. */
  at: number;
  actor: string;
  name: string;
  /** The call's JSON input. On `answered` and `started`, that is a reviewer's edit if there was one. */
  input: unknown;
  /** Who answered or settled it. On `started`, who approved it. */
  by?: string;
  reason?: string;
  /** How it failed. An `answered` entry has `denied` for a denial, and a `settled` one `aborted` if it did not happen. */
  code?: ErrorCode;
  runId?: string;
};

/** Keeps audit entries. It is awaited, and if it fails for a `started` entry, the call does not start. */
export type AuditSink = (entry: AuditEntry) => unknown;
