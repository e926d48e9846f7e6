import type { Patience } from "../journal/handle.js";
import { deriveKey } from "../journal/keys.js";
import type { CallRecord, StoredPause } from "../journal/records.js";
import { copyData } from "../protocol/copy.js";
import type { AuditEntry, AuditSink } from "../protocol/policy.js";
import { withinGrace } from "../protocol/waiting.js";
import { requireActor } from "./actor.js";
import type { Frame } from "./frame.js";
import { rootOf } from "./lineage.js";
import { patienceOf } from "./render.js";

/** What an entry says beside whose call it is. `about` is unique to the pause or the start that it tells of. */
export type AuditNote = Pick<AuditEntry, "type"> &
  Partial<Pick<AuditEntry, "name" | "input" | "by" | "reason" | "code">> & { about: string };

type Subject = Pick<CallRecord, "actor" | "name" | "input" | "runId">;

const PATIENCE = 30_000;
/** After an abort, how long a sink is still waited for. */
const GRACE = 250;

/** Gives an entry to every sink, and rejects if one does not take it. A sink that fails is tried once more. */
async function deliver(
  sinks: readonly AuditSink[],
  subject: Subject,
  note: AuditNote,
  { signals, timeout }: Patience,
): Promise<void> {
  const { about, type, name = subject.name, input = subject.input, by, reason, code } = note;
  const optional = Object.entries({ by, reason, code, runId: subject.runId }).filter(
    ([, value]) => value !== undefined,
  );
  const entry = {
    id: deriveKey("audit", type, about),
    type,
    at: Date.now(),
    actor: subject.actor,
    name,
    input,
    ...Object.fromEntries(optional),
  };
  const send = async (sink: AuditSink): Promise<unknown> => sink(copyData(entry));
  const sent = Promise.all(sinks.map((sink) => send(sink).catch(() => send(sink))));
  await withinGrace(sent, signals, timeout, GRACE, "the audit trail");
}

/** What has happened cannot be taken back for want of its entry, so the failure can only be made known. */
function complain(cause: unknown): void {
  console.error(new Error("Toolhaft could not write an audit entry.", { cause }));
}

/** For an entry that the call must not go on without. */
export async function auditOrThrow(frame: Frame, note: AuditNote): Promise<void> {
  const { guards, name, input } = frame;
  if (!guards?.audit.length) return;
  const subject = {
    actor: requireActor(frame, "The audit trail"),
    name,
    input,
    runId: rootOf(frame).entrance.run?.runId,
  };
  await deliver(guards.audit, subject, note, {
    signals: frame.lineage.signals,
    timeout: Math.min(patienceOf(frame), PATIENCE),
  });
}

export function audit(frame: Frame, note: AuditNote): Promise<void> {
  return auditOrThrow(frame, note).catch(complain);
}

/** For what is done to a stored call from outside the pipeline. */
export function auditStored(sinks: readonly AuditSink[], record: CallRecord, note: AuditNote): Promise<void> {
  return deliver(sinks, record, note, { signals: [], timeout: PATIENCE }).catch(complain);
}

/** A read's approval is left out of the trail, unless it is denied. A step's wait is its tool's, whatever that is. */
export function isAudited(isRead: boolean, { kind, decision }: StoredPause): boolean {
  return !isRead || kind === "question" || kind === "event" || decision?.approved === false;
}

export function noteOfPause(type: "paused" | "answered" | "expired", pause: StoredPause): AuditNote {
  const { id, name, input, message, decision, answer } = pause;
  if (type !== "answered") return { type, about: id, name, input, reason: message };
  // An answer that a refinement refuses opens its pause again.
  const about = `${id} ${(decision ?? answer)?.at}`;
  const code = decision?.approved === false ? "denied" : undefined;
  return {
    type,
    about,
    name,
    input: decision?.input ?? input,
    by: (decision ?? answer)?.by,
    reason: decision?.reason,
    code,
  };
}

export async function auditPause(
  frame: Frame,
  type: "paused" | "answered" | "expired",
  pause: StoredPause,
): Promise<void> {
  if (frame.guards && isAudited(frame.tool.effect === "read", pause)) await audit(frame, noteOfPause(type, pause));
}
