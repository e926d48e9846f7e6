import type { Lineage } from "../pipeline/frame.js";
import { tell } from "../pipeline/lineage.js";
import type { AgentEvent } from "../protocol/events.js";

type Details<Event = AgentEvent> = Event extends AgentEvent
  ? Omit<Event, keyof AgentEvent> & Pick<Event, "type" | "id">
  : never;

export function announce({ listeners, parentId, tags, metadata }: Lineage, details: Details): void {
  if (listeners.length > 0) tell(listeners, { ...details, parentId, time: Date.now(), tags, metadata });
}
