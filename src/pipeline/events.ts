import type { CallEvent } from "../protocol/events.js";
import type { ToolResult } from "../protocol/result.js";
import type { Call } from "./call.js";
import { tell, union } from "./lineage.js";

type Details<Event = CallEvent> = Event extends CallEvent ? Omit<Event, keyof CallEvent> & Pick<Event, "type"> : never;

function isHeard({ entry, lineage, tool }: Call): boolean {
  return entry.listeners.length > 0 || lineage.listeners.length > 0 || tool.onEvent !== undefined;
}

function announce(call: Call, details: Details): void {
  const { id, name, callId, tags, metadata, listeners, tool } = call;
  const event = { ...details, id, parentId: call.lineage.parentId, time: Date.now(), name, callId, tags, metadata };
  tell(tool.onEvent ? union(listeners, [tool.onEvent]) : listeners, event);
}

export function announceStart(call: Call): void {
  if (!isHeard(call)) return;
  call.startedAt = performance.now();
  announce(call, { type: "call_start", arguments: call.request.arguments as string | object });
}

export function announceProgress(call: Call, data: unknown): void {
  if (isHeard(call) && !call.ended) announce(call, { type: "call_progress", data });
}

export function announceEnd(call: Call, result: ToolResult): void {
  call.ended = true;
  if (isHeard(call)) announce(call, { type: "call_end", result, duration: performance.now() - call.startedAt });
}
