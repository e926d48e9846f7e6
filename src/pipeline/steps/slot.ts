import type { Call } from "../call.js";
import type { Semaphore } from "../semaphore.js";

export function takeSlot(call: Call): Promise<undefined> | undefined {
  const { slots } = call.entry;
  if (!slots || (call.lineage.above && hasSlotAbove(call))) return undefined;
  const wait = slots.acquire(call.lineage.signals, Infinity);
  if (!wait) return keepSlot(call, slots);
  call.hasQueued = true;
  return wait.then(() => keepSlot(call, slots));
}

function keepSlot(call: Call, slots: Semaphore): undefined {
  call.slot = slots;
}

/** A nested call runs in the slot of the call above it, which would else wait for a slot that it holds itself. */
function hasSlotAbove(call: Call): boolean {
  return call.ancestors().some(({ catalog, entry }) => catalog === call.catalog || entry.slots === call.entry.slots);
}
