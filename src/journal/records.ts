// What is kept in a store. Releases read what earlier ones wrote, so no field here can change its name or meaning.
import type { ApprovalRequest, ApprovalSource, Decision } from "../protocol/approval.js";
import { canonicalJson } from "../protocol/canonical-json.js";
import { SetupError } from "../protocol/errors.js";
import { isRecord, type JsonSchema } from "../protocol/json.js";
import type { PauseKind } from "../protocol/pause.js";
import type { RunStatus } from "../protocol/run.js";
import type { RecordLabels, RecordState, StoreRecord } from "../protocol/store.js";
import type { StoredResult } from "./stored-result.js";

/** The newest format that this release reads. */
export const FORMAT = 2;

export type AnswerError = { code: "tool_error" | "invalid_output"; message: string };

export type StoredPause = ApprovalRequest & {
  /** Empty, except in format 1, where a call's record also held the approvals of the calls below it. */
  path: string;
  /** Absent for an approval. */
  kind?: Exclude<PauseKind, "approval">;
  /** When it began, in microseconds, so that the pauses of one millisecond keep their order. Format 1 lacks it. */
  order?: number;
  message?: string;
  schema?: JsonSchema;
  from?: ApprovalSource;
  /** An answer that came in time stays good after `expiresAt`. */
  outlivesExpiry?: true;
  decision?: Decision & { at: number };
  /** With `error`, the caller could give no value, and the call ends with that error. */
  answer?: { value: unknown; by?: string; at: number; error?: AnswerError };
  /** The call has gone on past this pause, which can no longer expire or be waited for. */
  isPassed?: true;
};

/** What a record says of its call from the first write on. */
export type CallFacts = {
  actor: string;
  name: string;
  callId: string;
  /** The repaired JSON, as middleware left it. */
  input: unknown;
  /** Digests of the input before repairs and before middleware, where those differ, by which a repeat is known. */
  spellings?: string[];
  runId?: string;
  threadId?: string;
  /** For a nested call or a step, the key of the outermost call. */
  root?: string;
  /** Entering it again after a crash could do its work twice. */
  once: boolean;
  isRead?: true;
  /** The untrusted tools that had been read when it was made, which a resume must not forget. */
  untrusted?: readonly string[];
};

/** All that is kept of one call or step. Its own pauses live in it, so that one write answers, claims or settles. */
export type CallRecord = CallFacts & {
  kind: "call";
  /** When it last started, or else was first stored. */
  at: number;
  /** Its pauses of every kind, oldest first. */
  approvals?: StoredPause[];
  /** What a resume starts from. Only format 1 has `siblings`, the results of nested calls by path. */
  pause?: { arguments: unknown; siblings: Record<string, StoredResult> };
  /** Its function has made nested calls. The log of an outermost call is their journal. */
  isMidway?: true;
  /** When a call that waits midway must be entered again, even if nothing was answered. */
  dueAt?: number;
  keepUntil?: number;
  result?: StoredResult;
  /** The keys of its steps whose outcome is unknown. They are listed in its place. */
  blockedBy?: string[];
  /** Its actor was forgotten, and only its key is left. */
  isForgotten?: true;
  settlement?: { happened: boolean; by?: string; reason?: string; at: number };
};

/** The head of an agent's run, whose steps are in its log. Format 1 has only `kind`. */
export type RunRecord = {
  kind: "run";
  actor?: string;
  /** Absent for the run of an agent that is called as a tool, which only its call resumes. */
  runId?: string;
  /** The agent's name. */
  agent?: string;
  /** Its log may hold entries that format 1 lacks. */
  hasResumed?: true;
  /** Its agent has options that an older process would go on without, or calls whose records it could not read. */
  needsFormat2?: true;
  /** It last ended as `aborted`, which its log cannot tell from `failed`. */
  wasAborted?: true;
  dueAt?: number;
  keepUntil?: number;
};

/** The head of a thread, whose turns are in its log. */
export type ThreadRecord = {
  kind: "thread";
  actor: string;
  /** The agent's name. */
  agent: string;
  threadId: string;
  createdAt: number;
  updatedAt: number;
  /** How its latest turn ended. Absent while a turn runs. */
  status?: RunStatus;
  /** How many sends and resumes in a row have failed. */
  failures?: number;
  /** The latest failed because the provider refused the request itself. */
  wasRefused?: true;
  /** Lets the next turn start from the end of the log. Only `agent/thread/history.ts` reads it. */
  checkpoint?: unknown;
  dueAt?: number;
  keepUntil: number;
};

/** A fact beside a thread, which says all that it has to by being there: that a key was sent, or that a turn is to stop. */
export type ThreadNote = { kind: "thread note"; actor: string };

/** What an adapter remembers of a call: keys and ids, and never any text of the actor's. */
export type NoteRecord = { kind: "note"; ids: string[]; keepUntil?: number };

/** How much of a quota has been used in the window that ends at `endsAt`. */
export type QuotaRecord = { kind: "quota"; used: number; endsAt: number; keepUntil: number };

export type AnyRecord = CallRecord | NoteRecord | QuotaRecord | RunRecord | ThreadRecord | ThreadNote;

/** A record with its state. */
export type Standing<Kind extends AnyRecord = CallRecord> = { readonly state: RecordState; readonly record: Kind };

/** The pauses that a call has not gone past: open, answered or expired. */
export function currentPauses({ state, record }: Standing): StoredPause[] {
  return state === "waiting" ? (record.approvals ?? []).filter(({ isPassed }) => !isPassed) : [];
}

/** A nested call that was queued keeps its own journal, so the outermost call's says nothing of its steps. */
export function hasPausedOnWorker({ root, dueAt, result }: CallRecord): boolean {
  return root !== undefined && dueAt !== undefined && !result;
}

export function isAnswered({ decision, answer }: StoredPause): boolean {
  return decision !== undefined || answer !== undefined;
}

export function isOpen(pause: StoredPause): boolean {
  return !isAnswered(pause) && Date.now() < pause.expiresAt;
}

export function encode(record: AnyRecord): string {
  return JSON.stringify({ format: needsFormat2(record) ? 2 : 1, ...record });
}

/** A record stays in format 1 while an older process would read it rightly, so that the two can share a store. */
export function needsFormat2(record: AnyRecord): boolean {
  if (record.kind === "quota" || record.kind === "note") return false;
  if (record.kind === "thread" || record.kind === "thread note") return true;
  if (record.kind === "run") return Boolean(record.hasResumed ?? record.needsFormat2);
  const isNew = ({ kind, from, outlivesExpiry, decision, input, path }: StoredPause): boolean =>
    Boolean(kind ?? from ?? outlivesExpiry ?? record.root) ||
    decision?.input !== undefined ||
    (path === "" && canonicalJson(input) !== canonicalJson(record.input));
  const needsJournal = record.isMidway === true && record.result?.status !== "ok";
  return needsJournal || record.isForgotten === true || (record.approvals?.some(isNew) ?? false);
}

export function decode<Kind extends AnyRecord>(stored: StoreRecord): Kind {
  const record = decodeIfKnown(stored);
  if (record) return record as Kind;
  const { format } = JSON.parse(stored.data) as { format?: number };
  throw new SetupError(
    `Record ${stored.key} has format ${format}, and this Toolhaft reads up to ${FORMAT}. Upgrade Toolhaft.`,
  );
}

/** For listings, which pass over what a newer release wrote, and over adapters' own notes. */
export function decodeIfKnown({ data }: StoreRecord): AnyRecord | undefined {
  const json: unknown = JSON.parse(data);
  if (!isRecord(json) || !(Number(json.format) <= FORMAT)) return undefined;
  const { format, ...record } = json as AnyRecord & { format: number };
  if (format === 1 && record.kind === "call" && record.approvals?.some(({ path }) => path !== "")) {
    // A nested call has asked, so the call itself was approved and entered.
    record.approvals = record.approvals.map((pause) => (pause.path === "" ? { ...pause, isPassed: true } : pause));
  }
  return record;
}

export const PAUSE_LIST = "pauses";

/** The list of one agent's threads, on which the latest to change comes first. */
export function threadListOf(agent: string): string {
  return `threads of ${ownerLabel(agent)}`;
}

/** Only narrows a search, so it may be cut: readers compare the record's own `actor`. JSON keeps it printable. */
export function ownerLabel(actor: string): string {
  return JSON.stringify(actor.slice(0, 100));
}

/** What a store that has `find` may search a record by. */
export function labelsOf({ state, record }: Standing<AnyRecord>): RecordLabels {
  if (record.kind === "quota" || record.kind === "note") return { position: 0, keepUntil: record.keepUntil };
  const owner = record.actor ? ownerLabel(record.actor) : undefined;
  if (record.kind === "thread") {
    const { agent, updatedAt, dueAt, keepUntil } = record;
    return { owner, list: threadListOf(agent), position: Number.MAX_SAFE_INTEGER - updatedAt, dueAt, keepUntil };
  }
  if (state !== "waiting" || record.kind === "thread note") return { owner, position: 0 };
  const pauses = record.kind === "call" ? currentPauses({ state, record }) : [];
  const [first] = pauses;
  if (!first) return { owner, position: 0, dueAt: record.dueAt, keepUntil: record.keepUntil };
  const expiries = pauses.map(({ expiresAt }) => expiresAt);
  return {
    owner,
    list: PAUSE_LIST,
    position: orderOf(first),
    dueAt: pauses.every(isAnswered) ? 0 : Math.min(...expiries),
    keepUntil: first.outlivesExpiry ? Math.max(...expiries, record.keepUntil ?? 0) : record.keepUntil,
  };
}

/** The labels of a record that was stored without them, by an earlier release. */
export function labelsOfStored(stored: StoreRecord): RecordLabels | undefined {
  const record = decodeIfKnown(stored);
  return record && labelsOf({ state: stored.state, record });
}

const FORMAT_1_LIFETIME = 24 * 60 * 60 * 1000;

export function orderOf({ order, expiresAt }: StoredPause): number {
  return order ?? (expiresAt - FORMAT_1_LIFETIME) * 1000;
}
