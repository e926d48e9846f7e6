// What a call's record says of the entries before this one.
import type { Wrote } from "../journal/journal.js";
import { type CallRecord, hasPausedOnWorker } from "../journal/records.js";
import { canonicalJson } from "../protocol/canonical-json.js";
import { actorOf } from "./actor.js";
import type { Frame } from "./frame.js";
import { type Outcome, refused } from "./outcome.js";
import { NO_TOOL } from "./prepare.js";
import { pausesOf, rawInputOf, spellingOf } from "./recording.js";
import { failure, unknownAfter, withCause } from "./results.js";

/** The errors that a function which was entered leaves in its record. */
const AFTER_START: readonly string[] = ["outcome_unknown", "tool_error", "invalid_output"];

/** Reads the call's record again, and with an outermost call's record its journal. */
export async function readEarlier({ handle, journal, parent }: Frame): Promise<void> {
  await handle?.read();
  if (handle && !parent) await journal?.load(handle);
}

/** A deploy may have changed how arguments are repaired, and middleware may not give one input twice, so any form counts. */
function isSameCall(frame: Frame, record: CallRecord): boolean {
  // A caller may know a queued tool under a prefix.
  if (frame.entrance.handedOver) return true;
  if (record.name !== frame.name && frame.tool !== NO_TOOL) return false;
  if (frame.entrance.past === "resumed") return true;
  const known = [record.input, record.pause?.arguments].map(canonicalJson);
  const isKnown = (input: unknown): boolean =>
    input !== undefined &&
    (known.includes(canonicalJson(input)) || (record.spellings?.includes(spellingOf(input)) ?? false));
  return isKnown(frame.input) || isKnown(frame.sent) || (!frame.request.truncated && isKnown(rawInputOf(frame)));
}

/** The call's own record, unless its key is free or another call's. */
export function ownRecordOf(frame: Frame): CallRecord | undefined {
  const record = frame.handle?.seen?.record;
  if (record?.isForgotten) return record;
  // A framework's key is not scoped to an actor, so that a second actor cannot use one approval again.
  return record && isSameCall(frame, record) && record.actor === actorOf(frame, "A key") ? record : undefined;
}

/** The refusal of a call whose key is another call's. */
export function conflictOf(frame: Frame): Outcome | undefined {
  const seen = frame.handle?.seen;
  if (!seen || ownRecordOf(frame)) return undefined;
  const { state, record } = seen;
  // An approval and the writes in a journal still stand after their call has failed, so its key is not free for another.
  const isStanding = record.isMidway || (record.pause && record.approvals?.length);
  if (state === "finished" && !record.result && !isStanding) return undefined;
  const other = isSameCall(frame, record) ? "another caller" : "another tool or other arguments";
  const message = `This call's key was already used for ${other}, so "${frame.name}" did not run.`;
  return refused(failure(frame, "key_conflict", message));
}

/** Whether the call has changed anything before now, itself or through the calls below it. */
export function wroteEarlier(frame: Frame): Wrote {
  const { handle, journal, path, tool } = frame;
  const record = ownRecordOf(frame);
  if (!record && handle?.seen) return "no";
  if (record && !record.isRead && tool.effect !== "read") {
    const { result, once, isMidway } = record;
    if (result?.status === "ok") return "yes";
    if (hasPausedOnWorker(record)) return "unknown";
    if (result?.status === "error" && AFTER_START.includes(result.error.code)) return "unknown";
    if (!result && handle?.seen?.state === "running" && !handle.isHeld && (once || isMidway || tool.effect === "write"))
      return "unknown";
  }
  return journal?.wroteBelow(path) ?? "no";
}

/** Whether the call is about to start, as opposed to being entered again after a pause or by middleware. */
export function isFirstStart(frame: Frame): boolean {
  const { journal, path, gate } = frame;
  const record = frame.handle?.seen?.record;
  if (record && hasPausedOnWorker(record) && !frame.entrance.handedOver) return false;
  return !gate?.hasStarted && !journal?.stepsOf(path).length && !pausesOf(frame).some(({ kind }) => kind);
}

/** A refusal says that nothing ran. Where something did in an earlier entry, it becomes an unknown outcome. */
export function truthful(frame: Frame, outcome: Outcome, wrote?: Wrote): Outcome {
  const { kind, result } = outcome;
  if (kind === "done" || result.status !== "error" || (wrote ?? wroteEarlier(frame)) === "no") return outcome;
  if (result.error.code === "outcome_unknown" || result.error.code === "key_conflict") return outcome;
  const unknown = unknownAfter(frame, "may have started earlier, and its result cannot be given now");
  return {
    ...outcome,
    wrote: "unknown",
    result: withCause(unknown, result.error.cause ?? new Error(result.error.message)),
  };
}
