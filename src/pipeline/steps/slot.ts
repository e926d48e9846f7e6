import type { Call } from "../call.js";

export function takeSlot(call: Call): Promise<undefined> | undefined {
  const { slots } = call.entry;
  if (!slots || (call.lineage.above && hasSlotAbove(call))) return undefined;
  const wait = slots.acquire(call.lineage.signals, Infinity);
  if (wait) return wait.then(() => void call.onEnd(slots.release));
  call.onEnd(slots.release);
  return undefined;
}

/** A nested call runs in the slot of the call above it, which would else wait for a slot that it holds itself. */
function hasSlotAbove(call: Call): boolean {
  return call.ancestors().some(({ catalog, entry }) => catalog === call.catalog || entry.slots === call.entry.slots);
}
