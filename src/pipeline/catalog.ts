import type { Values } from "../context/injection.js";
import type { Siblings } from "../context/runtime-values.js";
import type { ReadSettings } from "../protocol/arguments.js";
import type { Bus } from "../protocol/bus.js";
import type { Listener } from "../protocol/events.js";
import { DEFAULT_LIMITS, type Limits } from "../protocol/limits.js";
import type { ToolSpec } from "../protocol/spec.js";
import type { Store } from "../protocol/store.js";
import type { Attempt } from "./attempt.js";
import type { CompiledTool } from "./compiled-tool.js";
import type { Middleware } from "./options.js";
import type { ReadCache } from "./read-cache.js";
import type { Semaphore } from "./semaphore.js";

export type Settings = Limits & ReadSettings;

export const DEFAULT_SETTINGS: Settings = { ...DEFAULT_LIMITS, repair: true };

/** What the toolboxes around a tool add to it, summed up once so that a call walks no nesting. */
export type Surroundings = {
  /** Values bound by inner toolboxes, innermost first. */
  readonly provided: readonly object[];
  readonly middleware: readonly Middleware<Values>[];
  readonly listeners: readonly Listener[];
  /** What its siblings' names may have gained in front, innermost toolbox first. */
  readonly prefixes: readonly string[];
  readonly settings: Settings;
  readonly slots: Semaphore | undefined;
};

/** A tool in its place. */
export type Entry = Surroundings & { readonly tool: CompiledTool; readonly spec: ToolSpec };

export const BARE: Surroundings = {
  provided: [],
  middleware: [],
  listeners: [],
  prefixes: [""],
  settings: DEFAULT_SETTINGS,
  slots: undefined,
};

export type Actor = "shared" | ((values: Values) => string);

/** A toolbox as the pipeline sees it. */
export type Catalog = {
  readonly entries: ReadonlyMap<string, Entry>;
  readonly entryOfTool: ReadonlyMap<CompiledTool, Entry>;
  /** Tools that `filter` took out, which a sibling call must not bring back without their middleware. */
  readonly filteredOut: ReadonlySet<CompiledTool>;
  /** For a call that names no tool here. */
  readonly surroundings: Surroundings;
  /** Values bound on this toolbox itself, kept apart so that `provide` does not touch each entry. */
  readonly provided: readonly object[];
  readonly store: Store;
  readonly cache: ReadCache;
  readonly bus: Bus | undefined;
  readonly actor: Actor | undefined;
  /** Some tool injects a host value, so callers must be told apart. */
  readonly needsActor: boolean;
  /** `runtime.tools`, which leads back into the pipeline and so is handed in from above it. */
  siblingsOf(attempt: Attempt): Siblings;
};
