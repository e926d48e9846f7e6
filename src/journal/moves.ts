// The states of a call's record and the moves between them. docs/reference/architecture.md draws this.
import { canonicalJson } from "../protocol/canonical-json.js";
import type { RecordState } from "../protocol/store.js";
import type { CallFacts, CallRecord, Standing, StoredPause } from "./records.js";
import type { StoredResult } from "./stored-result.js";

/** A call as it asks to be stored: its facts, what it was sent with, and the pauses that it has had. */
export type Applicant = { facts: CallFacts; sent: unknown; pauses: StoredPause[] | undefined; at: number };

export type Move =
  /** The call waits for the last of its own pauses. */
  | { type: "pause"; call: Applicant }
  /** One of its pauses is answered, or is opened again. */
  | { type: "answer"; pause: StoredPause }
  /** Its function is about to be entered, or has made its first nested call. */
  | { type: "claim"; call: Applicant; isMidway: boolean }
  /** It gives up its claim and waits to be entered again, by `dueAt` at the latest. */
  | { type: "suspend"; isMidway: boolean; dueAt?: number; keepUntil?: number }
  /** It has a result that every repeat will get. */
  | { type: "finish"; call?: Applicant; result: StoredResult; blockedBy?: string[] }
  /** It ended in a way that lets a repeat run, or nothing waits for its pause any more. A spent journal is dropped. */
  | { type: "release"; isSpent?: boolean }
  /** The host says what became of it. With no `result`, it did not happen. */
  | { type: "settle"; settlement: CallRecord["settlement"]; result?: StoredResult }
  /** The steps that blocked it have been settled, or the store failed to record that they block it. */
  | { type: "unblock" };

/** The states that each move may start from. A `running` record is taken from another process only once it has lapsed. */
const STARTS: Record<Move["type"], readonly (RecordState | undefined)[]> = {
  pause: [undefined, "waiting", "running", "finished"],
  answer: ["waiting"],
  claim: [undefined, "waiting", "running", "finished"],
  suspend: ["running"],
  finish: [undefined, "waiting", "running", "finished"],
  release: ["running", "waiting"],
  settle: ["unknown", "running"],
  unblock: ["unknown", "running"],
};

/** Where a record stands after a move. Nothing means that there is no record. */
export function afterMove(before: Standing | undefined, move: Move): Standing | undefined {
  const isOver = before?.state === "finished" && before.record.result !== undefined;
  if (isOver || !STARTS[move.type].includes(before?.state)) {
    throw new Error(`A call's record cannot ${move.type} while it is ${before?.state ?? "absent"}.`);
  }
  const record = "call" in move && move.call ? recordOf(move.call, before) : (before as Standing).record;
  switch (move.type) {
    case "pause":
      return { state: "waiting", record: resumable(record, move.call) };
    case "answer": {
      const approvals = record.approvals?.map((pause) => (pause.id === move.pause.id ? move.pause : pause));
      return { state: "waiting", record: { ...record, approvals } };
    }
    case "claim":
      return { state: "running", record: move.isMidway ? midway(resumable(record, move.call)) : record };
    case "suspend": {
      const { isMidway, dueAt, keepUntil = record.keepUntil } = move;
      return { state: "waiting", record: { ...(isMidway ? midway(record) : record), dueAt, keepUntil } };
    }
    case "finish": {
      const { result, blockedBy } = move;
      const isUnknown = result.status === "error" && result.error.code === "outcome_unknown";
      return { state: isUnknown ? "unknown" : "finished", record: { ...record, result, blockedBy } };
    }
    case "release":
      return move.isSpent && record.isMidway && !record.approvals?.length && !record.settlement
        ? undefined
        : freed(record);
    case "settle": {
      const settled = { ...record, result: move.result, blockedBy: undefined, settlement: move.settlement };
      return move.result ? { state: "finished", record: settled } : freed(settled);
    }
    case "unblock":
      // Its run has been told that the outcome is unknown and has gone on, so the call is now resumed on its own.
      return {
        state: "waiting",
        record: { ...record, result: undefined, blockedBy: undefined, runId: undefined, dueAt: 0 },
      };
  }
}

function recordOf({ facts, pauses, at }: Applicant, before: Standing | undefined): CallRecord {
  const earlier = before?.record;
  const isAnother = earlier && before.state === "finished" && !hasSameInput(earlier, facts);
  return { ...(isAnother ? {} : earlier), kind: "call", ...facts, at, approvals: pauses };
}

function hasSameInput(a: CallFacts, b: CallFacts): boolean {
  return a.name === b.name && canonicalJson(a.input) === canonicalJson(b.input);
}

function resumable(record: CallRecord, { sent }: Applicant): CallRecord {
  return { ...record, pause: record.pause ?? { arguments: sent, siblings: {} } };
}

function midway(record: CallRecord): CallRecord {
  return { ...record, isMidway: true, approvals: record.approvals?.map((pause) => ({ ...pause, isPassed: true })) };
}

/** A free key keeps its record only for what a repeat still needs: its pauses, its journal, or who settled it. */
function freed(record: CallRecord): Standing | undefined {
  return record.pause || record.isMidway || record.settlement ? { state: "finished", record } : undefined;
}
