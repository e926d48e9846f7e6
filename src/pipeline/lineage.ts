import { SetupError } from "../protocol/errors.js";
import type { Listener, ToolEvent } from "../protocol/events.js";
import type { Attempt, Call, Frame, Lineage } from "./frame.js";
import type { StartOptions } from "./options.js";

/** A `parent` hands its lineage down under this symbol, out of the way of JSON and logs. */
export const LINEAGE = Symbol.for("toolhaft.lineage");

export type Parent = { readonly id: string; readonly [LINEAGE]?: Lineage };

const NONE: Lineage = {
  parentId: undefined,
  above: undefined,
  signals: [],
  listeners: [],
  approver: undefined,
  answerer: undefined,
  relay: undefined,
  untrusted: [],
  tags: Object.freeze([]),
  metadata: Object.freeze({}),
};

export function lineageOf(options: StartOptions): Lineage {
  const { parent, signal, onEvent, approver, answerer, cannotPause, untrusted, tags, metadata } = options;
  const inherited = parent ? ((parent as Parent)[LINEAGE] ?? { ...NONE, parentId: parent.id }) : NONE;
  if (!signal && !onEvent && !approver && !answerer && !cannotPause && !untrusted && !tags && !metadata)
    return inherited;
  // Each of these would else fail later and unseen: an AbortController for its signal, say, would cancel nothing.
  if (signal && typeof signal.addEventListener !== "function")
    refuse("signal", "an AbortSignal, such as controller.signal");
  if (onEvent && typeof onEvent !== "function") refuse("onEvent", "a function");
  if (approver && typeof approver !== "function") refuse("approver", "a function, such as (request) => true");
  if (answerer && typeof answerer !== "function") refuse("answerer", "a function, such as (pause) => value");
  if (untrusted && !Array.isArray(untrusted)) refuse("untrusted", "a list of tools' names");
  if (tags && !Array.isArray(tags)) refuse("tags", "a list of strings");
  return {
    ...inherited,
    signals: signal ? union(inherited.signals, [signal]) : inherited.signals,
    listeners: onEvent ? union(inherited.listeners, [onEvent]) : inherited.listeners,
    approver: approver ?? inherited.approver,
    answerer: answerer ?? inherited.answerer,
    untrusted: union(inherited.untrusted, untrusted ?? []),
    cannotPause: cannotPause ?? inherited.cannotPause,
    tags: tags ? union(inherited.tags, tags) : inherited.tags,
    metadata: metadata ? { ...inherited.metadata, ...metadata } : inherited.metadata,
  };
}

function refuse(option: string, kind: string): never {
  throw new SetupError(`The option "${option}" must be ${kind}.`);
}

/** What the calls and runs below an attempt inherit. */
export function lineageBelow(above: Attempt): Lineage {
  const { lineage } = above.frame;
  const { id } = callerOf(above).frame;
  const untrusted = union(lineage.untrusted, above.untrusted);
  return { ...lineage, parentId: id, above, signals: [...lineage.signals, above.signal], untrusted };
}

/** A step has no events and no name that a user knows, so what it does is told as its tool's. */
export function callerOf(attempt: Attempt): Attempt {
  const { tool, parent } = attempt.frame;
  return tool.isStep && parent ? callerOf(parent) : attempt;
}

/** The calls above this one, nearest first, whether or not they share its journal. */
export function ancestorsOf({ lineage: { above } }: Call): Frame[] {
  return above ? [above.frame, ...ancestorsOf(above.frame)] : [];
}

/** The attempts whose journal this call shares, nearest first. */
export function parentsOf({ parent }: Call): Attempt[] {
  return parent ? [parent, ...parentsOf(parent.frame)] : [];
}

/** The outermost call of those that share a journal. */
export function rootOf<Kind extends Call>(call: Kind): Kind | Frame {
  return call.parent ? rootOf(call.parent.frame) : call;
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
