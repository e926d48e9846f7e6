import type { Call } from "../call.js";

/** A nested call runs in the slot of the call above it, which would else wait for a slot that it holds itself. */
export function takeSlot(call: Call): Promise<undefined> | undefined {
  const { slots } = call.entry;
  if (!slots || call.lineage.above) return undefined;
  const wait = slots.acquire(call.lineage.signals, Infinity);
  if (wait) return wait.then(() => void call.onEnd(slots.release));
  call.onEnd(slots.release);
  return undefined;
}
