import type { CallEvent } from "../protocol/events.js";
import type { Call } from "./frame.js";
import { tell, union } from "./lineage.js";
import type { Outcome } from "./outcome.js";

type Details<Event = CallEvent> = Event extends CallEvent ? Omit<Event, keyof CallEvent> & Pick<Event, "type"> : never;

export function isHeard({ lineage, tool }: Call): boolean {
  return lineage.listeners.length > 0 || tool.onEvent !== undefined;
}

function announce({ id, name, callId, tool, lineage }: Call, details: Details): void {
  const { parentId, tags, metadata, listeners } = lineage;
  const event = { ...details, id, parentId, time: Date.now(), name, callId, tags, metadata };
  tell(tool.onEvent ? union(listeners, [tool.onEvent]) : listeners, event);
}

/** Sends a call's start and end events around `work`, which must not reject. */
export async function announced(call: Call, work: () => Promise<Outcome>): Promise<Outcome> {
  const startedAt = performance.now();
  announce(call, { type: "call_start", arguments: call.request.arguments as string | object });
  const outcome = await work();
  announce(call, { type: "call_end", result: outcome.result, duration: performance.now() - startedAt });
  return outcome;
}

export function announceProgress(call: Call, data: unknown): void {
  if (isHeard(call)) announce(call, { type: "call_progress", data });
}
