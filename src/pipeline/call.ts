import type { Values } from "../context/injection.js";
import type { CallRecord, StoredApproval } from "../journal/records.js";
import type { Awaitable } from "../protocol/awaitable.js";
import type { ToolCall } from "../protocol/call.js";
import type { Listener, Metadata } from "../protocol/events.js";
import { secretId, uniqueId } from "../protocol/ids.js";
import type { Repair } from "../protocol/repair.js";
import type { ToolResult } from "../protocol/result.js";
import type { Run } from "../protocol/run.js";
import type { Store, StoreRecord } from "../protocol/store.js";
import type { Catalog, Entry } from "./catalog.js";
import type { CompiledTool } from "./compiled-tool.js";
import { type Lineage, lineageOf, union } from "./lineage.js";
import type { StandIns, StartOptions } from "./options.js";
import type { Semaphore } from "./semaphore.js";

/** One stage of the pipeline. It gives a result to end the call, or nothing to go on. */
export type Step = (call: Call) => Awaitable<ToolResult | undefined>;

export type Extensions = typeof import("./extensions.js");

/** What a call and all the siblings below it share. */
export type Family = {
  approvals: StoredApproval[];
  /** Siblings by path, so that a parent which is entered again does not run them again. */
  siblings: Map<string, ToolResult>;
};

/** How an agent takes part in the calls of its run. */
export type RunLink = {
  readonly runId: string;
  /** Hands the run to a tool, which may change it from then on. */
  lend(): Run;
  /** Stores what tools have changed in the run, if anything. */
  saveChanges(): Promise<void> | undefined;
};

/** Stands in for the function of a tool that runs through the pipeline of another process. */
export type Remote = {
  /** Gives the finished result. It keeps the call's timeout and signals itself, and sets `started`. */
  run(call: Call): Promise<ToolResult>;
  /** The `actor` of the toolbox that it came from, and the values bound there. It serves a toolbox that has none. */
  readonly origin: Pick<Catalog, "actor" | "provided">;
};

export type Hold = {
  readonly key: string;
  readonly name: string;
  readonly retain: () => void;
  readonly release: () => void;
};

const LEAST_PATIENCE = 3000;

/** One call on its way through the pipeline. Whatever a tool may not ask for is made at first use. */
export class Call {
  readonly lineage: Lineage;
  readonly tool: CompiledTool;
  readonly name: string;

  /** The model's id. A bare call or a sibling has none. */
  modelCallId: string | undefined;
  /** Set when the call ends before its arguments are read, as when it names no tool. */
  refusal: (() => ToolResult) | undefined;
  values!: Values;
  standIns: StandIns | undefined;
  link: RunLink | undefined;

  /** The call whose record, approvals and store this one shares, and this one's place below it. */
  root: Call = this;
  path = "";
  /** Whether the call is recorded in the store, under `key`. */
  keyed = false;
  /** What `key` is made from, when it is first needed. */
  keyParts: readonly (string | number)[] | undefined;
  extensions: Extensions | undefined;
  /** It comes from a stored call, so its key is known to be its own. */
  resumed = false;
  actor: string | undefined;

  /** The repaired JSON as the model sent it, and as middleware left it. */
  sent: unknown;
  input: unknown;
  /** The input after the schema's defaults and transforms. */
  parsed: unknown;
  repairs!: Repair[];

  /** The record that this call last read or wrote, which its next write must replace. */
  stored: StoreRecord | undefined;
  hasPaused = false;
  /** What it stored when it claimed its key, while it holds the claim. */
  claim: CallRecord | undefined;
  hold: Hold | undefined;
  /** Nearly every call takes a slot, so giving it back has a field of its own rather than a cleanup. */
  slot: Semaphore | undefined;
  /** Awaited when this call, or a sibling below it, has claimed its key. If it rejects, that call does not start. */
  declare afterClaim?: (call: Call) => Promise<void> | undefined;

  /** It has had to wait for its slot or its lock. */
  declare hasQueued?: true;
  /** An earlier entry under its key did its work, or may have, so no failure of this one may say that nothing ran. */
  declare mayHaveRun?: boolean;
  /** How the host settled an earlier entry, which this one's record keeps. */
  declare settlement?: CallRecord["settlement"];

  started = false;
  ended = false;
  startedAt = 0;
  returned: unknown;
  /** A mistake of the host's that surfaced midway, to be thrown once the call has its result. */
  hostError: Error | undefined;

  #id: string | undefined;
  #key: string | undefined;
  #family: Family | undefined;
  #cleanups: ((result: ToolResult) => void)[] | undefined;

  constructor(
    readonly catalog: Catalog | undefined,
    readonly entry: Entry,
    readonly request: Omit<ToolCall, "id" | "arguments"> & { arguments: unknown },
    readonly options: StartOptions,
  ) {
    this.lineage = lineageOf(options);
    this.tool = entry.tool;
    this.name = entry.spec.name;
  }

  get id(): string {
    return (this.#id ??= uniqueId());
  }

  get callId(): string {
    return this.modelCallId ?? this.id;
  }

  /** Finds the call's record, and is its `idempotencyKey`. */
  get key(): string {
    if (this.#key !== undefined) return this.#key;
    const parts = this.root === this ? this.keyParts : [this.root.key, this.path];
    return (this.#key = parts ? (this.root.extensions as Extensions).deriveKey(...parts) : secretId());
  }

  set key(key: string) {
    this.#key = key;
  }

  /** How long to wait for a validator or the store. A first use loads or connects, which a short timeout cannot cover. */
  get patience(): number {
    return Math.max(this.tool.timeout, LEAST_PATIENCE);
  }

  get store(): Store | undefined {
    return this.root.catalog?.store;
  }

  get family(): Family {
    return (this.root.#family ??= { approvals: [], siblings: new Map() });
  }

  /** The family if it has come to exist, for those who only look. */
  get knownFamily(): Family | undefined {
    return this.root.#family;
  }

  /** The listeners that also hear the calls below this one. */
  get listeners(): readonly Listener[] {
    return union(this.entry.listeners, this.lineage.listeners);
  }

  get tags(): readonly string[] {
    return union(this.lineage.tags, this.tool.spec.tags ?? []);
  }

  get metadata(): Metadata {
    const own = this.tool.metadata;
    return own ? { ...this.lineage.metadata, ...own, ...this.options.metadata } : this.lineage.metadata;
  }

  /** The calls above this one, nearest first. */
  ancestors(): Call[] {
    const parent = this.lineage.above?.call;
    return parent ? [parent, ...parent.ancestors()] : [];
  }

  onEnd(cleanup: (result: ToolResult) => void): void {
    (this.#cleanups ??= []).push(cleanup);
  }

  /** Gives back what the steps took. */
  cleanUp(result: ToolResult): ToolResult {
    for (let cleanup = this.#cleanups?.pop(); cleanup; cleanup = this.#cleanups?.pop()) cleanup(result);
    this.slot?.release();
    this.slot = undefined;
    return result;
  }
}
