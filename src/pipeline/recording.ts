// How the layers write a call's record: its pauses, its claim and its result.
import type { CallHandle } from "../journal/call-handle.js";
import { StoreFailure } from "../journal/handle.js";
import type { Journal, Place } from "../journal/journal.js";
import { deriveKey } from "../journal/keys.js";
import type { Applicant, Move } from "../journal/moves.js";
import { describePause } from "../journal/pauses.js";
import type { CallFacts, StoredPause } from "../journal/records.js";
import { storeExactResult, storeResult } from "../journal/stored-result.js";
import { SURE_RETENTION } from "../journal/waiting-calls.js";
import { canonicalJson } from "../protocol/canonical-json.js";
import { SetupError } from "../protocol/errors.js";
import { isForCaller, type Pause } from "../protocol/pause.js";
import type { ToolResult } from "../protocol/result.js";
import { Stop } from "../protocol/waiting.js";
import { actorOf, hasActor, requireActor } from "./actor.js";
import { auditPause } from "./audit.js";
import type { Call, Frame } from "./frame.js";
import { callerOf, parentsOf, rootOf } from "./lineage.js";
import type { Outcome } from "./outcome.js";
import { pending } from "./results.js";

/** Another process wrote the record first. The `record` layer reads it again and starts over. */
export class Overtaken extends Error {}

export async function move({ handle }: Call, next: Move): Promise<void> {
  if (!(await (handle as CallHandle).move(next))) throw new Overtaken();
}

/** Whether the call has a record, or is to have one. */
export function isRecorded({ isKeyed, handle }: Call): boolean {
  return isKeyed || handle?.seen !== undefined;
}

export function placeOf({ path, parent, name }: Call): Place {
  return { path, parent: parent?.frame.path ?? "", name };
}

/** The call's own pauses so far, oldest first. */
export function pausesOf(frame: Frame): StoredPause[] {
  return (frame.pauses ?? frame.handle?.seen?.record.approvals ?? []).filter(({ path }) => path === "");
}

/** The request as the model wrote it, if it is plain JSON. */
export function rawInputOf({ request }: Call): unknown {
  try {
    return JSON.parse(typeof request.arguments === "string" ? request.arguments : JSON.stringify(request.arguments));
  } catch {
    return request.arguments;
  }
}

export function spellingOf(input: unknown): string {
  return deriveKey("input", canonicalJson(input));
}

/** What is kept of a call. It holds the actor's string and never the context. */
function factsOf(frame: Frame): CallFacts {
  const { name, tool, sent, asked, repairs, entrance, parent } = frame;
  if (entrance.handedOver) return entrance.handedOver;
  // A step's input is its tool's, and a copy for each step would make the stored bytes quadratic.
  const isRootsInput = tool.isStep && !tool.waitsFor && parent && !callerOf(parent).frame.parent;
  const input = isRootsInput ? null : (asked ?? frame.input);
  const others = parent ? [] : [...(sent === input ? [] : [sent]), ...(repairs.length > 0 ? [rawInputOf(frame)] : [])];
  return {
    actor: actorOf(frame, "A key"),
    name,
    ...originOf(frame),
    input,
    spellings: others.length > 0 ? others.map(spellingOf) : undefined,
    root: parent && rootOf(frame).key,
    once: tool.once,
    untrusted: frame.lineage.untrusted.length > 0 ? frame.lineage.untrusted : undefined,
    isRead: tool.effect === "read" || undefined,
  };
}

/** The model's call, and the run and thread, that a call is part of. */
function originOf(frame: Frame): Pick<CallFacts, "callId" | "runId" | "threadId"> {
  const { callId, entrance, handle } = rootOf(frame);
  // A run's call that the toolbox resumes is still that run's.
  const { runId, threadId } = entrance.handedOver ?? entrance.run ?? handle?.seen?.record ?? {};
  return { callId: entrance.handedOver?.callId ?? callId, runId, threadId };
}

export function applicantOf(frame: Frame): Applicant {
  const { sent, pauses = frame.handle?.seen?.record.approvals } = frame;
  return { facts: factsOf(frame), sent, pauses, at: Date.now() };
}

/** A pause as the one who is asked sees it. Somebody who is asked on the spot needs no actor. */
export function pauseOf(frame: Frame, pause: StoredPause): Pause {
  const { catalog } = rootOf(frame);
  const actor = catalog && hasActor(catalog) ? actorOf(frame, "A pause") : "shared";
  return describePause({ ...originOf(frame), actor }, pause);
}

export function pausedOn(frame: Frame, pause: StoredPause): Outcome {
  return { kind: "paused", result: pending(frame, [pauseOf(frame, pause)]), wrote: "no" };
}

/** An adapter's caller that cannot be asked would never hear of a pause. A reviewer and an event do not need the caller. */
export function canBeAnswered(frame: Frame, pause: StoredPause): boolean {
  const { relay } = frame.lineage;
  return !relay || !isForCaller(pause) || (relay.asksLater?.(pauseOf(frame, pause)) ?? false);
}

/** Whether a pause could be stored, and every call above this one be entered again. */
export function canPause(frame: Frame): boolean {
  if (frame.lineage.cannotPause) return false;
  return frame.handle !== undefined && parentsOf(frame).every((attempt) => attempt.expectPause());
}

/** Stores a pause in the call's own record. A nested call first has the journal stored, which a resume starts from. */
export async function storePause(frame: Frame, pause: StoredPause): Promise<Outcome> {
  const { tool, parent, gate, journal, handle } = frame;
  if (gate?.isShut) throw new Stop("aborted");
  requireActor(frame, `The pause for ${pause.kind ? "an answer to" : "approval of"} "${pause.name}"`);
  if (!handle?.store.find && pause.expiresAt - Date.now() > SURE_RETENTION) {
    throw new SetupError(
      `Tool "${pause.name}" would wait for more than 7 days, and this store may clear it sooner. Shorten "expiresIn", or give the store a find() method.`,
    );
  }
  const joined = pause.from === "reviewer" ? await rootOf(frame).entrance.pauseToJoin?.() : undefined;
  if (joined) return { kind: "paused", result: pending(frame, [joined]), wrote: "no" };
  if (parent) {
    await storeJournal(rootOf(frame));
    await journal?.add({ type: "pause", ...placeOf(frame), isWrite: tool.effect !== "read" });
  }
  const passed = pausesOf(frame).flatMap((earlier) =>
    earlier.id === pause.id ? [] : { ...earlier, isPassed: true as const },
  );
  await move(frame, { type: "pause", call: applicantOf({ ...frame, pauses: [...passed, pause] }) });
  await auditPause(frame, "paused", pause);
  return pausedOn(frame, pause);
}

/** Makes the record of a running outermost call the home of its journal. */
export function storeJournal(root: Frame): Promise<void> {
  const handle = root.handle as CallHandle;
  return (root.journal as Journal).keepIn(async () => {
    const isReady = handle.isHeld && handle.seen?.record.isMidway;
    if (isReady || (await handle.move({ type: "claim", call: applicantOf(root), isMidway: true }))) return handle;
    throw new StoreFailure(new Error("This process lost its lease, and another has taken over."));
  });
}

/** Records the result that every repeat will get. */
export function storeEnding(frame: Frame, result: ToolResult, blockedBy?: string[]): Promise<void> {
  const stored = frame.parent ? storeExactResult(result) : storeResult(result);
  // A record that this call has claimed or paused already says all that there is to say of it.
  const isDescribed =
    frame.pauses === undefined && frame.handle?.seen !== undefined && frame.handle.seen.state !== "finished";
  return move(frame, { type: "finish", call: isDescribed ? undefined : applicantOf(frame), result: stored, blockedBy });
}
