import type { CallHandle } from "../../journal/call-handle.js";
import type { Journal } from "../../journal/journal.js";
import { stillOpenPauses } from "../../journal/waiting-calls.js";
import { abortedOf } from "../../protocol/waiting.js";
import { conflictOf, ownRecordOf, readEarlier, truthful, wroteEarlier } from "../earlier.js";
import type { Frame, Layer, Next } from "../frame.js";
import { union } from "../lineage.js";
import { type Outcome, refused } from "../outcome.js";
import { pausesOf, storeEnding } from "../recording.js";
import { denied, pending, refusalFrom } from "../results.js";
import { withInput } from "./arguments.js";
import { withdrawBelow } from "./record.js";

/** The failures of a resume that say nothing of the call itself, and so must not end it. */
const PASSING: readonly string[] = ["aborted", "timeout", "unexpected_error"];

/**
 * Reads the call's record before anything can refuse the call. A write that has started is then replayed whatever has
 * been deployed since, and no failure further in can say that it did not run.
 */
export const recall: Layer = {
  run: (frame, next) => (frame.journal ? recallAround(frame, next) : next(frame)),
};

async function recallAround(frame: Frame, next: Next): Promise<Outcome> {
  const { isKeyed, entrance } = frame;
  try {
    if (isKeyed && entrance.past !== "new") await readEarlier(frame);
  } catch (thrown) {
    // Nothing is known of the key, so a write may have been made under it.
    return truthful(frame, refusalFrom(frame, thrown), mayHaveWritten(frame));
  } finally {
    frame.place?.keepForThisTurn();
  }

  const wasWaiting = isWaiting(frame);
  const outcome = await goOn(frame, next).catch((thrown: unknown) => refusalFrom(frame, thrown));
  const { kind, result, hostError } = outcome;
  if (kind === "done" || kind === "paused") return outcome;

  const isCancelled = abortedOf(frame.lineage.signals) !== undefined;
  const isPassing = hostError !== undefined || (result.status === "error" && PASSING.includes(result.error.code));
  const isStop =
    kind === "stopped" || (wasWaiting && isPassing) || (isCancelled && entrance.past === "resumed" && !frame.parent);
  const told = truthful(frame, isStop ? { ...outcome, kind: "stopped" } : outcome);
  if (isStop || !wasWaiting || !isWaiting(frame)) return told;
  try {
    // A call that is said not to have run must not stay ready, to be run beside whatever the model asks for next.
    if (entrance.isLastResume) await storeEnding(frame, told.result);
    else if (told.wrote !== "no" || !(await releaseIfReady(frame))) return told;
    await withdrawBelow(frame, told.result);
    return told;
  } catch (thrown) {
    return truthful(frame, { ...refusalFrom(frame, thrown), kind: "stopped" });
  }
}

/** Takes an answered call off the lists. It keeps its answers, so its host can still resume it. */
async function releaseIfReady({ handle, journal }: Frame): Promise<boolean> {
  if (handle?.seen?.state !== "waiting" || (await stillOpenPauses(handle, journal as Journal))) return false;
  return handle.move({ type: "release" });
}

/** Whether the call's record is there to be resumed: it has paused, or lost its process midway. */
function isWaiting(frame: Frame): boolean {
  const seen = frame.handle?.seen;
  return (
    (seen?.state === "waiting" || (seen?.lapsed === true && !seen.record.once)) && ownRecordOf(frame) !== undefined
  );
}

function mayHaveWritten({ tool }: Frame): Outcome["wrote"] {
  return tool.effect === "read" ? "no" : "unknown";
}

/** Whoever resumes a call need not know what its model had read. */
function withEarlierUntrusted(frame: Frame, earlier: readonly string[] | undefined): Frame {
  return earlier
    ? { ...frame, lineage: { ...frame.lineage, untrusted: union(frame.lineage.untrusted, earlier) } }
    : frame;
}

async function goOn(arrived: Frame, next: Next): Promise<Outcome> {
  const record = ownRecordOf(arrived);
  const frame = withEarlierUntrusted(arrived, record?.untrusted);
  const { handle, journal, parent, lineage, refusal } = frame;
  if (!record) {
    if (frame.entrance.mustExist && !handle?.seen)
      return truthful(frame, refused(denied(frame, "It expired.")), mayHaveWritten(frame));
    const conflict = (refusal ?? frame.fault) && handle?.seen?.state !== "waiting" ? conflictOf(frame) : undefined;
    return conflict ?? next(frame);
  }

  const isRunning = handle?.seen?.state === "running" && record.once;
  if (record.result || isRunning) {
    if (!frame.fault || wroteEarlier(frame) === "no") return next({ ...frame, isReplay: true });
    return next({ ...frame, isReplay: true, fault: undefined, sent: record.input, input: record.input });
  }

  if (!parent && !lineage.answerer && !lineage.relay?.answer && !abortedOf(lineage.signals)) {
    const pauses = await stillOpenPauses(handle as CallHandle, journal as Journal);
    if (pauses) return { kind: "paused", result: pending(frame, pauses), wrote: wroteEarlier(frame) };
  }

  // Middleware must see what a reviewer's edit would run.
  const edit = pausesOf(frame).findLast(({ decision }) => decision?.input !== undefined)?.decision?.input;
  if (edit === undefined || refusal) return next(frame);
  return next({ ...(await withInput(frame, edit)), asked: record.input, isEdited: true });
}
