import { within } from "../../protocol/waiting.js";
import type { Frame, Layer } from "../frame.js";
import { ancestorsOf } from "../lineage.js";
import type { Semaphore } from "../semaphore.js";

/** Keeps a toolbox to its `limits.concurrency`. */
export const takeSlot: Layer = {
  appliesTo: ({ slots, tool }) => slots !== undefined && !tool.onlyNests,
  async run(frame, next) {
    const { entry, lineage, tool } = frame;
    if (lineage.above && hasSlotAbove(frame)) return next(frame);
    const { admitted, leave } = (entry.slots as Semaphore).take();
    try {
      if (admitted) await within(admitted, lineage.signals, tool.timeout, "other calls to finish, so it did not run");
      return await next(frame);
    } finally {
      leave();
    }
  },
};

/** A nested call runs in the slot of the call above it, which would else wait for a slot that it holds itself. */
function hasSlotAbove(frame: Frame): boolean {
  return ancestorsOf(frame).some(
    ({ catalog, entry, tool }) => !tool.onlyNests && (catalog === frame.catalog || entry.slots === frame.entry.slots),
  );
}
