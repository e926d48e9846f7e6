// A queued call that may pause has one record, which its worker claims. So its journal is the same wherever it is resumed.
import type { CallHandle } from "../../journal/call-handle.js";
import { hasPausedOnWorker } from "../../journal/records.js";
import { SetupError } from "../../protocol/errors.js";
import { isActorKnown } from "../actor.js";
import { readEarlier } from "../earlier.js";
import type { Frame, Next } from "../frame.js";
import { parentsOf, rootOf } from "../lineage.js";
import type { Outcome } from "../outcome.js";
import { applicantOf, move, placeOf, storeJournal } from "../recording.js";
import { refusalFrom } from "../results.js";

export function mayHandOver(frame: Frame): boolean {
  const { tool, handle } = frame;
  const isResumable = tool.remote !== undefined && tool.injection.nests && handle?.store.durable === true;
  return isResumable && isActorKnown(frame) && !parentsOf(frame).some((above) => above.frame.tool.once);
}

/** A nested call's steps are in its parent's journal if it began here, and in its own if it began on a worker. */
export function stopIfMoved(frame: Frame): Outcome | undefined {
  const { parent, tool, journal, path, handle, name } = frame;
  const record = handle?.seen?.record;
  const hasMoved = tool.remote ? journal?.stepsOf(path).length : record && hasPausedOnWorker(record);
  if (!parent || !hasMoved) return undefined;
  const [then, now] = tool.remote ? ["local", "queued"] : ["queued", "local"];
  const cause = new SetupError(
    `The nested call to "${name}" paused as a ${then} tool, and would repeat its steps as a ${now} one. Resume it in a toolbox where it is ${then}.`,
  );
  return { ...refusalFrom(frame, cause), kind: "stopped" };
}

/** In place of a claim: stores the call as waiting, for a worker that shares the store to take over. */
export async function handOver(frame: Frame, next: Next): Promise<Outcome> {
  const { parent, journal, tool } = frame;
  const handle = frame.handle as CallHandle;
  if (parent) {
    await storeJournal(rootOf(frame));
    await journal?.add({ type: "pause", ...placeOf(frame), isWrite: tool.effect !== "read" });
  }
  const isNew = handle.seen === undefined || handle.seen.state === "finished";
  if (isNew || frame.pauses?.length) await move(frame, { type: "pause", call: applicantOf(frame) });
  const offered = handle.seen?.revision;

  const outcome = await next({ ...frame, isHandedOver: true });
  try {
    await readEarlier(frame);
    const isUntouched = handle.seen?.revision === offered;
    if (isUntouched && !isNew && outcome.kind !== "done") return outcome;
    // No worker came, or it has a store of its own, so the call is recorded here as any other is.
    if (isUntouched && (await handle.move({ type: "claim", call: applicantOf(frame), isMidway: false })))
      return outcome;
  } catch {
    // The caller still gets the outcome, and a repeat asks the worker again.
  }
  return { ...outcome, isStored: true };
}
