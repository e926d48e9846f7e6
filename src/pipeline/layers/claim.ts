import type { Frame, Layer, Next } from "../frame.js";
import { rootOf } from "../lineage.js";
import type { Outcome } from "../outcome.js";
import { applicantOf, isRecorded, move, placeOf } from "../recording.js";
import { handOver, mayHandOver, stopIfMoved } from "./hand-over.js";

/** Stores that the call is about to start. Of all who try under one key, the store lets one through. */
export const claim: Layer = {
  appliesTo: ({ tool }) => !tool.waitsFor,
  run: (frame, next) => (frame.journal ? claimAndRun(frame, next) : next(frame)),
};

async function claimAndRun(frame: Frame, next: Next): Promise<Outcome> {
  const { handle, journal, parent, tool } = frame;
  const stop = stopIfMoved(frame);
  if (stop) return stop;
  const isHandedOver = mayHandOver(frame);
  const hasRecord = isHandedOver || isRecorded(frame);
  if (parent && tool.effect !== "read") {
    const isStep = parent.frame.tool.injection.hasSteps || undefined;
    await journal?.add({ type: "write", ...placeOf(frame), hasNoRecord: hasRecord ? undefined : true, isStep });
  }
  if (isHandedOver) return handOver(frame, next);
  if (!handle || !hasRecord) return next(frame);

  const hasLapsed = handle.seen?.state === "running";
  const isMidway = !parent && (tool.injection.hasSteps || handle.seen?.record.isMidway === true);
  await move(frame, { type: "claim", call: applicantOf(frame), isMidway });
  // The process that lost the lease could add to the journal until this moment.
  if (hasLapsed && !parent && isMidway) await journal?.load(handle);
  const allowed = rootOf(frame).entrance.afterClaim?.(frame);
  if (allowed) await allowed;
  return next(frame);
}
