import { audit, auditOrThrow } from "../audit.js";
import { isFirstStart } from "../earlier.js";
import type { Frame, Layer, Next } from "../frame.js";
import type { Outcome } from "../outcome.js";
import { pausesOf, rawInputOf } from "../recording.js";

const LONGEST_REFUSED_INPUT = 64 * 1024;

/** Tells the audit trail of a call that never reached its function. It lies outside every layer that can refuse one. */
export const auditRefusal: Layer = {
  run: (frame, next) => (frame.guards?.audit.length ? auditingRefusal(frame, next) : next(frame)),
};

/** Tells the audit trail that a call which is not a read is about to start, and how it ended. */
export const auditStart: Layer = {
  run: (frame, next) =>
    frame.guards?.audit.length && frame.tool.effect !== "read" ? auditingStart(frame, next) : next(frame),
};

async function auditingRefusal(frame: Frame, next: Next): Promise<Outcome> {
  const outcome = await next(frame);
  const { kind, result, reason, wrote } = outcome;
  // A stop that leaves a started call to be resumed has refused nothing.
  const isRefusal = kind === "refused" || (kind === "stopped" && wrote === "no");
  if (!isRefusal || result.status !== "error") return outcome;
  const { code } = result.error;
  if (frame.tool.effect !== "read" || code === "denied") {
    await audit(frame, {
      type: "refused",
      about: frame.id,
      input: outcome.input ?? frame.input ?? unreadInputOf(frame),
      code,
      reason,
    });
  }
  return outcome;
}

/** Arguments that could not be read may be of any size. */
function unreadInputOf(frame: Frame): unknown {
  const raw = rawInputOf(frame);
  try {
    return JSON.stringify(raw).length <= LONGEST_REFUSED_INPUT ? raw : null;
  } catch {
    return null;
  }
}

async function auditingStart(frame: Frame, next: Next): Promise<Outcome> {
  if (isFirstStart(frame)) {
    // The entry for the decision is written after the decision, so a crash can lose it. This one it cannot.
    const { by, reason } = pausesOf(frame).findLast(({ decision }) => decision)?.decision ?? {};
    await auditOrThrow(frame, { type: "started", about: frame.id, by, reason });
  }
  const outcome = await next(frame);
  const { kind, result } = outcome;
  if (kind === "done")
    await audit(frame, {
      type: "finished",
      about: frame.id,
      code: result.status === "error" ? result.error.code : undefined,
    });
  return outcome;
}
