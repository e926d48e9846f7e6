import type { Approver } from "../protocol/approval.js";
import { SetupError } from "../protocol/errors.js";
import type { Listener, Metadata, ToolEvent } from "../protocol/events.js";
import type { Attempt } from "./attempt.js";
import type { CallOptions } from "./options.js";

/** What a call or a run takes over from whatever started it. */
export type Lineage = {
  readonly parentId: string | undefined;
  /** The attempt of the nearest call above. */
  readonly above: Attempt | undefined;
  readonly signals: readonly AbortSignal[];
  readonly listeners: readonly Listener[];
  readonly approver: Approver | undefined;
  readonly tags: readonly string[];
  readonly metadata: Metadata;
};

/** A `parent` hands its lineage down under this symbol, out of the way of JSON and logs. */
export const LINEAGE = Symbol.for("toolhaft.lineage");

export type Parent = { readonly id: string; readonly [LINEAGE]?: Lineage };

const NONE: Lineage = {
  parentId: undefined,
  above: undefined,
  signals: [],
  listeners: [],
  approver: undefined,
  tags: Object.freeze([]),
  metadata: Object.freeze({}),
};

export function lineageOf({ parent, signal, onEvent, approver, tags, metadata }: CallOptions): Lineage {
  const inherited = parent ? ((parent as Parent)[LINEAGE] ?? { ...NONE, parentId: parent.id }) : NONE;
  if (!signal && !onEvent && !approver && !tags && !metadata) return inherited;
  // Each of these would else fail later and unseen: an AbortController for its signal, say, would cancel nothing.
  if (signal && typeof signal.addEventListener !== "function")
    refuse("signal", "an AbortSignal, such as controller.signal");
  if (onEvent && typeof onEvent !== "function") refuse("onEvent", "a function");
  if (approver && typeof approver !== "function") refuse("approver", "a function, such as (request) => true");
  if (tags && !Array.isArray(tags)) refuse("tags", "a list of strings");
  return {
    parentId: inherited.parentId,
    above: inherited.above,
    signals: signal ? union(inherited.signals, [signal]) : inherited.signals,
    listeners: onEvent ? union(inherited.listeners, [onEvent]) : inherited.listeners,
    approver: approver ?? inherited.approver,
    tags: tags ? union(inherited.tags, tags) : inherited.tags,
    metadata: metadata ? { ...inherited.metadata, ...metadata } : inherited.metadata,
  };
}

function refuse(option: string, kind: string): never {
  throw new SetupError(`The option "${option}" must be ${kind}.`);
}

export function union<T>(first: readonly T[], second: readonly T[]): readonly T[] {
  if (second.length === 0) return first;
  return first.length === 0 ? second : [...new Set([...first, ...second])];
}

export function tell(listeners: readonly Listener[], event: ToolEvent): void {
  for (const listener of listeners) callQuietly(listener, event);
}

/** For callbacks whose failure, now or later, must break nothing. */
export function callQuietly<Argument>(callback: (argument: Argument) => unknown, argument: Argument): void {
  try {
    const returned = callback(argument);
    if (returned instanceof Promise) returned.catch(() => {});
  } catch {}
}
