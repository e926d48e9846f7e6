import type { Values } from "../context/injection.js";
import type { Call } from "../pipeline/call.js";
import { type Lineage, tell } from "../pipeline/lineage.js";
import type { AgentEvent } from "../protocol/events.js";
import type { Model, ModelReply } from "../protocol/model.js";
import type { Inventory } from "../toolbox/inventory.js";
import type { LiveRun } from "./live-run.js";
import type { Prompt } from "./prompt.js";
import type { Repeats } from "./repeats.js";

/** An agent's options, checked and with their defaults. */
export type AgentSettings = {
  readonly model: Model;
  readonly box: Inventory;
  readonly instructions: string | ((values: Values) => string) | undefined;
  readonly maxSteps: number;
  readonly window: number;
  readonly name: string | undefined;
  readonly listeners: Lineage["listeners"];
};

/** Gives a call of the run its key. */
export type Keying = (call: Call, step: number, position: number) => void;

export type Step = { readonly id: string; readonly step: number; reply: ModelReply | undefined; modelDuration: number };

/** What the loop's steps work on. */
export type Driver = {
  readonly agent: AgentSettings;
  readonly run: LiveRun;
  readonly prompt: Prompt;
  readonly repeats: Repeats;
  readonly context: object | undefined;
  /** What the run's steps inherit. It has at most one signal, as a model's request does. */
  readonly lineage: Lineage;
  readonly keying: Keying;
};

type Details<Event = AgentEvent> = Event extends AgentEvent
  ? Omit<Event, keyof AgentEvent> & Pick<Event, "type" | "id">
  : never;

export function announce({ listeners, parentId, tags, metadata }: Lineage, details: Details): void {
  if (listeners.length > 0) tell(listeners, { ...details, parentId, time: Date.now(), tags, metadata });
}
