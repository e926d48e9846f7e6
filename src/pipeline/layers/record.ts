import type { CallHandle } from "../../journal/call-handle.js";
import { StoreFailure } from "../../journal/handle.js";
import { keyAt } from "../../journal/keys.js";
import type { CallRecord } from "../../journal/records.js";
import { restoreResult, type StoredResult } from "../../journal/stored-result.js";
import { unblock } from "../../journal/unknown-outcomes.js";
import { outlast, withdraw } from "../../journal/waiting-calls.js";
import { DAY, type Pause } from "../../protocol/pause.js";
import type { ToolResult } from "../../protocol/result.js";
import { abortedOf, ignore } from "../../protocol/waiting.js";
import { conflictOf, ownRecordOf, readEarlier, truthful } from "../earlier.js";
import type { Call, Frame, Layer, Next } from "../frame.js";
import { rootOf } from "../lineage.js";
import type { Outcome } from "../outcome.js";
import { isRecorded, move, Overtaken, storeEnding } from "../recording.js";
import { render } from "../render.js";
import { isA, isUnknown, refusalFrom, replayOf, unknownAfter, withUntrusted } from "../results.js";

/** Gives a repeat the result in its key's record, and else runs the call and stores how it ended. */
export const record: Layer = {
  run: (frame, next) => (frame.handle ? recordAround(frame, frame.handle, next) : next(frame)),
};

async function recordAround(frame: Frame, handle: CallHandle, next: Next): Promise<Outcome> {
  for (;;) {
    try {
      if (handle.seen) {
        const earlier = await earlierOutcome(frame, handle);
        if (earlier) return earlier;
      }
      const isResume = handle.seen !== undefined && handle.seen.state !== "finished";
      // The pauses of a call that left its key free are not those of another that takes it.
      const outcome = await next(handle.seen && !ownRecordOf(frame) ? { ...frame, pauses: [] } : frame).catch(
        (thrown: unknown) => (isA(Overtaken, thrown) ? Promise.reject(thrown) : refusalFrom(frame, thrown)),
      );
      return await keep(frame, handle, asStop(frame, outcome, isResume), isResume);
    } catch (thrown) {
      if (!isA(Overtaken, thrown)) throw thrown;
    } finally {
      handle.letGo();
    }
    await readEarlier(frame);
  }
}

/** The outcome that the key's record holds or comes to hold, or nothing if this call may take the key. */
async function earlierOutcome(frame: Frame, handle: CallHandle): Promise<Outcome | undefined> {
  if (handle.isBusy && !conflictOf(frame)) {
    await handle.untilFree(
      frame.tool.timeout,
      "an earlier call with the same key, which is still running. Do not repeat it",
    );
    if (!frame.parent) await frame.journal?.load(handle);
  }
  const conflict = conflictOf(frame);
  const own = ownRecordOf(frame);
  if (conflict || !own) return conflict;
  if (own.blockedBy && (await unblock(handle.store, handle.key))) throw new Overtaken();
  if (own.result) return replay(frame, own, own.result);
  if (handle.seen?.state !== "running" || !own.once) return undefined;
  const result = unknownAfter(frame, "was lost while it ran");
  await storeEnding(frame, result);
  return { kind: "done", result, wrote: "unknown" };
}

async function replay(frame: Frame, { settlement }: CallRecord, stored: StoredResult): Promise<Outcome> {
  let result = restoreResult(stored, frame.callId, frame.name);
  if (settlement?.happened && result.status === "ok" && result.artifact !== undefined) {
    const rendered = await render(frame, result.artifact);
    if (rendered.status === "ok") result = rendered;
  }
  if (frame.tool.untrusted) result = withUntrusted(result, [frame.name]);
  return { kind: "done", result: replayOf(frame, result), wrote: wroteBy(frame, result) };
}

/** What a recorded result says of its call's effect. */
export function wroteBy({ tool }: Call, result: ToolResult): Outcome["wrote"] {
  if (isUnknown(result)) return "unknown";
  const hasRun =
    result.status !== "error" || result.error.code === "invalid_output" || result.error.completed !== undefined;
  return hasRun && tool.effect !== "read" ? "yes" : "no";
}

/** An abort is no answer to a call that has waited and can be entered again. */
function asStop({ tool, lineage }: Frame, outcome: Outcome, isResume: boolean): Outcome {
  const { kind, result } = outcome;
  const isCut =
    result.status === "error" && (kind === "done" || result.error.code !== "denied") && abortedOf(lineage.signals);
  return isCut && isResume && !tool.once ? { ...outcome, kind: "stopped" } : outcome;
}

/** Whether a repeat gets this result, rather than running again. */
export function isFinal({ tool }: Call, { kind, result, isForNow }: Outcome): boolean {
  if (kind === "stopped" || isForNow || result.status === "pending") return false;
  if (result.status === "ok" || isUnknown(result) || result.error.code === "denied") return true;
  return kind === "done" && (tool.effect === "write" || tool.waitsFor !== undefined);
}

async function keep(frame: Frame, handle: CallHandle, given: Outcome, isResume: boolean): Promise<Outcome> {
  if (!frame.parent && frame.journal?.isStored) await frame.journal.close();
  // A refusal that was not recorded leaves the record as it found it, for `recall` to judge.
  const isStoredAlready = given.isStored === true || handle.seen?.record.result !== undefined;
  if (!isRecorded(frame) || isStoredAlready || !(handle.isHeld || isFinal(frame, given))) return given;
  const outcome = truthful(frame, given);
  if (!handle.isHeld) {
    await storeEnding(frame, outcome.result);
    await withdrawBelow(frame, outcome.result);
    return outcome;
  }
  try {
    await giveUpClaim(frame, handle, outcome, isResume);
  } catch (thrown) {
    // The caller still gets the value. The claim stays and lapses, so a repeat of a write gets `outcome_unknown`.
    if (!isA(StoreFailure, thrown) && !isA(Overtaken, thrown)) throw thrown;
  }
  return outcome;
}

async function giveUpClaim(frame: Frame, handle: CallHandle, outcome: Outcome, isResume: boolean): Promise<void> {
  const { kind, result, wrote } = outcome;
  const { journal, path, parent, entrance } = frame;
  const isMidway = handle.seen?.record.isMidway === true;
  if (result.status === "pending") return suspend(frame, handle, result.pauses);
  const hasPausesBelow = journal?.stepsOf(path).some((step) => journal.isWaiting(step));
  const isUnfinished = kind === "stopped" && isMidway && (wrote !== "no" || hasPausesBelow);
  if (isUnfinished || (kind !== "done" && isResume && handle.seen?.record.pause && !isFinal(frame, outcome))) {
    return move(frame, { type: "suspend", isMidway, dueAt: parent ? undefined : 0 });
  }

  // A result must never replay without what its tool changed in the run, so those changes are stored first.
  const saving = entrance.run?.saveChanges();
  const isSaved = !saving || (await saving.then(() => true, ignore));
  if (isSaved && isFinal(frame, outcome)) await storeEnding(frame, result, blockersOf(frame, result));
  else if (isSaved || wrote === "no") await move(frame, { type: "release", isSpent: isSpent(frame) });
  else await storeEnding(frame, unknownAfter(frame, "ran, but its changes to the run could not be stored"));
  if (isMidway && !parent) await withdrawBelow(frame, result);
}

/** A journal that holds only reads has nothing that a repeat must not do again. */
function isSpent({ parent, journal }: Frame): boolean {
  return !parent && !journal?.allSteps().some(({ isWrite, hasPaused }) => isWrite || hasPaused);
}

async function suspend(frame: Frame, { store, key, patience }: CallHandle, pauses: readonly Pause[]): Promise<void> {
  const expiries = pauses.map(({ expiresAt }) => expiresAt);
  const last = expiries.reduce((a, b) => Math.max(a, b), 0);
  const dueAt = frame.parent ? undefined : expiries.reduce((a, b) => Math.min(a, b), last);
  await move(frame, { type: "suspend", isMidway: true, dueAt, keepUntil: last > Date.now() + DAY ? last : undefined });
  if (!frame.parent) await outlast(store, key, last, patience);
}

/** A call with steps is not listed as an unknown outcome while its own steps are. */
function blockersOf(frame: Frame, result: ToolResult): string[] | undefined {
  if (frame.parent || !isUnknown(result) || !isBlockedBySteps(frame)) return undefined;
  return lostBelow(frame).map((path) => keyAt(frame.key, path));
}

/** Whether a tool with steps, this one or one below it, has lost a write and can go on once that is settled. */
export function isBlockedBySteps(call: Call): boolean {
  const { tool, journal } = call;
  return !tool.once && lostBelow(call).some((path) => tool.injection.hasSteps || journal?.step(path)?.write?.isStep);
}

function lostBelow({ journal, path }: Call): string[] {
  return journal?.writesBelow(path).doubtful.flatMap((write) => (write.isLost ? write.path : [])) ?? [];
}

/**
 * Takes the pauses that a call has ended without off the lists. One that stays is withdrawn when it comes due.
 * A call that goes on once its steps are settled keeps them, since an event may come before that.
 */
export async function withdrawBelow(call: Call, result?: ToolResult): Promise<void> {
  const { journal, handle, path } = call;
  if (!journal || !handle || (result && isUnknown(result) && isBlockedBySteps(call))) return;
  const left = journal.unfinishedBelow(path).filter(({ hasPaused }) => hasPaused);
  await Promise.all(
    left.map((step) => withdraw(handle.store, keyAt(rootOf(call).key, step.path), handle.patience).catch(ignore)),
  );
}
