import type { Values } from "../context/injection.js";
import type { RunRecord } from "../journal/records.js";
import type { Call, Lineage, Request } from "../pipeline/frame.js";
import type { RunLink } from "../pipeline/run-link.js";
import type { StartOptions } from "../pipeline/options.js";
import type { Outcome } from "../pipeline/outcome.js";
import type { Target } from "../pipeline/prepare.js";
import type { Model } from "../protocol/model.js";
import type { ToolResult } from "../protocol/result.js";
import type { Store } from "../protocol/store.js";
import type { Inventory } from "../toolbox/inventory.js";
import type { StartEntry } from "./entries.js";
import type { AgentOptions, TokenWindow } from "./types.js";

/** An agent's options, checked and with their defaults. */
export type AgentSettings = {
  readonly model: Model;
  readonly box: Inventory;
  readonly instructions: string | ((values: Values) => string) | undefined;
  readonly maxSteps: number;
  readonly hasOutput: boolean;
  readonly window: number | TokenWindow;
  readonly prepareStep: AgentOptions<Values>["prepareStep"];
  readonly name: string | undefined;
  readonly keepThreads: number;
  /** The host gave `keepThreads`. */
  readonly isKeepChosen: boolean;
  readonly listeners: Lineage["listeners"];
};

/** One call of a reply, and where it stands in its run. */
export type CallInRun = {
  readonly target: Target;
  readonly request: Request;
  readonly options: StartOptions;
  readonly run: RunLink;
  readonly step: number;
  readonly position: number;
  /** Its reply was stored before a pause or a crash. */
  readonly isResumed: boolean;
  /** The pending result that it had then. */
  readonly earlier: ToolResult | undefined;
};

/** Which run to drive, and how its calls are keyed and run. That differs between `agent.run` and `agent.asTool`. */
export type Plan = {
  readonly id: string;
  /** Absent if the run must be in the store. */
  readonly opening: StartEntry | undefined;
  /** Absent if the run is not stored. */
  readonly home: { readonly store: Store; readonly key: string; readonly head: RunRecord } | undefined;
  /** The key of a call's record, where each call has one. */
  readonly keyOf?: (step: number, position: number) => string;
  readonly prepare: (call: CallInRun) => Call;
  readonly run: (call: Call) => Promise<Outcome>;
};
