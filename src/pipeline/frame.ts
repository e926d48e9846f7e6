// The types that describe a call on its way through the pipeline. They refer to one another, so they share a file.
import type { Injection, Values } from "../context/injection.js";
import type { CallHandle } from "../journal/call-handle.js";
import type { Journal } from "../journal/journal.js";
import type { PauseRequest } from "../journal/pauses.js";
import type { CallFacts, StoredPause } from "../journal/records.js";
import type { ApprovalSource, Approver, Decision } from "../protocol/approval.js";
import type { ArgumentReader, OutputChecker, ReadSettings } from "../protocol/arguments.js";
import type { Bus } from "../protocol/bus.js";
import type { Effect, ToolCall } from "../protocol/call.js";
import type { Listener, Metadata } from "../protocol/events.js";
import type { Limits } from "../protocol/limits.js";
import type { Answerer, Pause } from "../protocol/pause.js";
import type { Repair } from "../protocol/repair.js";
import type { ErrorCode, ToolResult } from "../protocol/result.js";
import type { ToolSpec } from "../protocol/spec.js";
import type { Store } from "../protocol/store.js";
import type { Hold, Place } from "./locks.js";
import type { Middleware, StandIns } from "./options.js";
import type { Outcome } from "./outcome.js";
import type { Actor, ApprovalRule, ErrorPolicy, Guards } from "./rules.js";
import type { RunLink } from "./run-link.js";
import type { Semaphore } from "./semaphore.js";
import type { Turns } from "./turns.js";

/** One stage of the pipeline. It ends the call itself or hands a frame to `next`, and gives back whatever it took. */
export type Layer = {
  /** A layer that does not apply to a tool is left out when that tool's layers are composed. */
  readonly appliesTo?: (entry: Entry) => boolean;
  readonly run: (frame: Frame, next: Next) => Promise<Outcome>;
};

export type Next = (frame: Frame) => Promise<Outcome>;

/** A call as it arrives: which tool, for whom, and under which key. */
export type Call = {
  readonly id: string;
  /** The model's id for the call, or `id` if no model made it. */
  readonly callId: string;
  readonly name: string;
  readonly tool: CompiledTool;
  readonly entry: Entry;
  /** Absent for a tool that is invoked on its own. */
  readonly catalog: Catalog | undefined;
  readonly request: Request;
  readonly context: object | undefined;
  /** The host values that the tool declared. */
  readonly values: Values;
  readonly lineage: Lineage;
  readonly entrance: Entrance;
  /** Those of its own toolbox, and of every call above it. Absent if there are none. */
  readonly guards: Guards | undefined;

  /** Finds the call's record, and is its `idempotencyKey`. */
  readonly key: string;
  /** Whether it is recorded from the start. Any other call is recorded only if it pauses. */
  readonly isKeyed: boolean;
  /** Absent if it can never be recorded. */
  readonly handle: CallHandle | undefined;
  /** The outermost call's. Absent if this call neither nests nor is nested, and cannot be recorded. */
  readonly journal: Journal | undefined;
  /** The attempt that made this nested call or step, whose journal it shares. */
  readonly parent: Attempt | undefined;
  /** Its place in the journal. Empty for the outermost call. */
  readonly path: string;
  /** Why it may not run. The layers still look for an earlier entry, whose result comes first. */
  readonly refusal: Outcome | undefined;
};

/** A call with what the layers have found out so far. A layer never changes one: it hands on a copy. */
export type Frame = Call & {
  /** Makes `tools` and `steps`. Those lead back into the pipeline, so they are handed in from above the layers. */
  readonly nesting: { readonly [Name in "tools" | "steps"]: (attempt: Attempt) => unknown };
  /** The repaired JSON as the model sent it. */
  readonly sent: unknown;
  /** The JSON that is to run: `sent`, after middleware and approval. */
  readonly input: unknown;
  /** That input after the schema's defaults and transforms. */
  readonly parsed: unknown;
  readonly repairs: Repair[];
  /** Why its arguments cannot be used. A write that has run before is replayed all the same. */
  readonly fault: Outcome | undefined;
  /** An earlier entry ran, and this one will only be given its result. */
  readonly isReplay?: boolean;
  /** Its own pauses, where it has had one that its record may not hold yet. */
  readonly pauses?: StoredPause[];
  /** What approval was asked for, where defaults or an edit have since made `input` differ. */
  readonly asked?: unknown;
  /** The approval that lets it go on. */
  readonly approval?: Pick<StoredPause, "from">;
  /** `input` is a reviewer's edit. */
  readonly isEdited?: boolean;
  /** Its record waits for a worker to take it over. */
  readonly isHandedOver?: boolean;
  /** Its place in the line for its lock. */
  readonly place?: Place;
  /** Its place in that line, then its lock, then those that it has re-entered. Its function keeps them until it settles. */
  readonly holds?: readonly Hold[];
  readonly gate?: Gate;
};

/** Middleware may answer for a call that is still on its way. The gate settles which came first, that or the start. */
export type Gate = { isShut: boolean; hasStarted: boolean };

export type Request = Omit<ToolCall, "id" | "arguments"> & { readonly id?: string; readonly arguments: unknown };

/** What the door that a call came through knows of it. Bare calls, agents, adapters and workers differ only in this. */
export type Entrance = {
  /** The key of its record. */
  readonly key?: string;
  /** `"new"` if nothing can be stored under `key` yet, and `"resumed"` if whatever is there is this call's. */
  readonly past?: "new" | "resumed";
  /** It paused so long ago that the store may have cleared its record, and must not then start afresh. */
  readonly mustExist?: boolean;
  /** The key was made here at random, so no two callers can share it. */
  readonly isKeyRandom?: boolean;
  readonly actor?: string;
  /** Where it differs from `key`. */
  readonly idempotencyKey?: string;
  /** Nobody will resume the call once it has a result, so a refusal also ends its pauses. */
  readonly isLastResume?: boolean;
  /** The input that was approved in another process. */
  readonly approved?: { readonly input: unknown; readonly from?: ApprovalSource };
  /** What the caller of a queued call stored of it, in the record that this worker takes over. */
  readonly handedOver?: CallFacts;
  readonly relay?: Relay;
  readonly run?: RunLink;
  readonly standIns?: StandIns;
  /** Awaited when this call, or one below it, has claimed its key. If it rejects, that call does not start. */
  readonly afterClaim?: (claimed: Frame) => Promise<void> | undefined;
  /** Asked before this call, or one below it, pauses for a reviewer. It may give another call's pause to wait for instead. */
  readonly pauseToJoin?: () => Promise<Pause | undefined>;
};

/** How an adapter reaches its caller. Under a relay, a pause that is the caller's to answer is stored only if `asksLater` says so. */
export type Relay = {
  /** The caller's decision, if it has made one or can be asked now. */
  readonly approve?: (pause: Pause, call: Call) => Decision | undefined | Promise<Decision | undefined>;
  /** The caller's answer, if it can be asked now. `fits` says whether the tool would take a value. */
  readonly answer?: (pause: Pause, fits: (value: unknown) => Promise<boolean>) => unknown;
  /** Whether the adapter will put this pause to its caller once it is stored. */
  readonly asksLater?: (pause: Pause) => boolean;
};

/** What a call or a run takes over from whatever started it. */
export type Lineage = {
  readonly parentId: string | undefined;
  /** The attempt of the nearest call above, whether or not this one shares its journal. */
  readonly above: Attempt | undefined;
  readonly signals: readonly AbortSignal[];
  readonly listeners: readonly Listener[];
  readonly approver: Approver | undefined;
  readonly answerer: Answerer | undefined;
  readonly cannotPause?: boolean;
  readonly relay: Relay | undefined;
  /** The untrusted tools whose results have been read by whoever makes the call. */
  readonly untrusted: readonly string[];
  readonly tags: readonly string[];
  readonly metadata: Metadata;
};

/** One entry into a tool's function, as the calls below it see it. */
export interface Attempt {
  readonly frame: Frame;
  /** Counts from 1. It is 0 for a rule such as `approval`, whose calls are no part of the journal. */
  readonly number: number;
  readonly signal: AbortSignal;
  /** The order in which the function sees its nested calls end, and whether one of them has halted it. */
  readonly turns: Turns;
  /** The function has returned, failed or been halted, so nothing more may start below it. */
  readonly isClosed: boolean;
  /** The untrusted tools whose results it has been given. */
  readonly untrusted: readonly string[];
  /** Notes that it is given this result. */
  receive(result: ToolResult): void;
  /** Tells it that a call below is about to pause. Gives `false` if it is too late to wait for that. */
  expectPause(): boolean;
  /** Follows a call below it, so that it can wait for that call and report what it wrote. */
  follow(call: Call, outcome: Promise<Outcome>): void;
  /** Stops its timeout while a person is asked. */
  offTheClock<T>(work: Promise<T>): Promise<T>;
}

/** A definition, checked and with all of its per-tool work done. */
export type CompiledTool = {
  readonly spec: ToolSpec;
  readonly effect: Effect;
  /** Entering it again could do its work twice, so it cannot pause midway or be taken over after a crash. */
  readonly once: boolean;
  readonly reader: ArgumentReader;
  readonly output: OutputChecker | undefined;
  readonly injection: Injection;
  readonly execute: (input: unknown, injected: Values) => unknown;
  /** In place of `execute`: its value is the answer to this pause. */
  readonly waitsFor?: Omit<PauseRequest, "name" | "input">;
  /** In place of `execute`, `output`, `toModel` and `retry`: it runs through the pipeline of another process. */
  readonly remote?: (frame: Frame) => Promise<Outcome>;
  /** The toolbox whose tools it runs, as a queued tool and an agent do. Its `actor` serves a toolbox that has none. */
  readonly origin?: Origin;
  /** It does nothing but make nested calls, as a script does. Rules, quotas and slots are for those calls, not for it. */
  readonly onlyNests?: true;
  /** It was made on the spot for one of the steps of the tool above it. */
  readonly isStep?: true;
  /** Its spec for one caller, where that depends on who calls. Without a `caller`, nobody knows yet who will. */
  readonly specFor?: (entry: Entry, caller?: Caller) => ToolSpec;
  /** The input as the function will have it, where `execute` changes it on the way. Rules must judge that. */
  readonly asReceived?: (parsed: unknown) => unknown;
  readonly toModel: ((value: unknown) => unknown) | undefined;
  readonly toUi?: (value: unknown) => unknown;
  readonly approval: ApprovalRule | undefined;
  readonly lock: ((input: unknown, injected: Values) => unknown) | undefined;
  readonly enabled: ((values: Values) => unknown) | undefined;
  readonly instructions: string | ((values: Values) => string) | undefined;
  readonly timeout: number;
  readonly retry: { readonly attempts: number; readonly delay: number } | undefined;
  readonly cache: { readonly ttl: number } | undefined;
  readonly policies: { readonly [Code in ErrorCode]?: ErrorPolicy<unknown> };
  readonly returnDirect: boolean;
  readonly deferred: boolean;
  readonly untrusted: boolean;
  readonly metadata: Metadata | undefined;
  readonly onEvent: Listener | undefined;
  readonly maxOutput: number | undefined;
};

/** Who a toolbox's callers are. `provided` holds the bound values that `actor` may read. */
export type Origin = Pick<Catalog, "actor" | "needsActor" | "provided"> & { readonly catalog?: Catalog };

/** What the toolboxes around a tool add to it, summed up once so that a call walks no nesting. */
export type Surroundings = {
  /** Values bound by inner toolboxes, innermost first. */
  readonly provided: readonly object[];
  readonly middleware: readonly Middleware<Values>[];
  readonly listeners: readonly Listener[];
  /** What the names of the tools beside it may have gained in front, innermost toolbox first. */
  readonly prefixes: readonly string[];
  readonly settings: Limits & ReadSettings;
  readonly slots: Semaphore | undefined;
  readonly guards: Guards | undefined;
};

/** A tool in its place. */
export type Entry = Surroundings & {
  readonly tool: CompiledTool;
  readonly spec: ToolSpec;
  /** Tools that only this one can call. Each toolbox around it surrounds them as it does its own. */
  readonly enclosed?: readonly Entry[];
};

export type Caller = Pick<Call, "catalog" | "context">;

/** A toolbox as the pipeline sees it. */
export type Catalog = {
  readonly entries: ReadonlyMap<string, Entry>;
  readonly entryOfTool: ReadonlyMap<CompiledTool, Entry>;
  /** Tools that `filter` took out, which a nested call must not bring back without their middleware. */
  readonly filteredOut: ReadonlySet<CompiledTool>;
  /** For a call that names no tool here. */
  readonly surroundings: Surroundings;
  /** Values bound on this toolbox itself, kept apart so that `provide` does not touch each entry. */
  readonly provided: readonly object[];
  /** Values bound on the inner toolbox whose `actor` this one uses. */
  readonly actorValues: readonly object[];
  /** The toolboxes nested in it, and those of the agents that are its tools. */
  readonly inner: readonly Catalog[];
  readonly store: Store;
  /** The cached reads, least recently used first. */
  readonly cache: Map<string, CachedRead>;
  readonly bus: Bus | undefined;
  readonly actor: Actor | undefined;
  /** Some tool that can be reached injects a host value, so callers must be told apart. */
  readonly needsActor: boolean;
  search(query: string, context: object | undefined, limit: number | undefined): Promise<ToolSpec[]>;
};

/** A read's result, or the run that will give it. That resolves to nothing if the run has nothing to share. */
export type CachedRead = {
  readonly actor: string;
  readonly tool: CompiledTool;
  readonly result: Promise<ToolResult | undefined>;
  /** The call that will give the result, until it has. */
  leader: Frame | undefined;
  expiresAt: number;
};
