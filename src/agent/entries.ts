import { restoreResult, type StoredResult, storeExactResult, storeResult } from "../journal/stored-result.js";
import type { ToolCall } from "../protocol/call.js";
import type { Message, ModelReply, ToolMessage, Usage, UserMessage } from "../protocol/model.js";
import type { ToolResult } from "../protocol/result.js";
import type { RunState } from "../protocol/run.js";
import { FINAL_ANSWER } from "./final-answer.js";
import type { Patch } from "./patch.js";

/** One thing that happened in a run. Applying a run's entries in order rebuilds it. */
export type RunEntry =
  | { type: "start"; messages: Message[]; state: RunState }
  | ReplyEntry
  /** The window moved. `usage` is what its summary took. */
  | { type: "cut"; cut: Cut; usage?: Usage }
  | { type: "changes"; patches: Patch[] }
  /** `direct` is the position of the result that ends the run. */
  | { type: "results"; results: ToolResult[]; direct?: number }
  /** Final results for some of the calls that `results` left pending. Format 1 lacks this, and repeats `results`. */
  | { type: "updates"; positions: number[]; results: ToolResult[]; direct?: number }
  | ThreadEntry;

/** A reply, with what was decided about it, so that a resumed run goes on as the first would have. */
export type ReplyEntry = {
  type: "reply";
  reply: ModelReply;
  /** What the model had read that no result in the log says, as the host told the run. */
  untrusted?: readonly string[];
  /** The positions of its calls to tools that the step did not offer. */
  barred?: number[];
  /** It is prose, where the agent's `output` wants a call. */
  isAskedAgain?: true;
};

/** Where a window in tokens begins, and the summary of all that is before it. */
export type Cut = { start: number; summary?: string };

/** What only a thread's log holds. There each run begins with `turn`, in place of `start`. */
export type ThreadEntry =
  /** `index` counts the messages before this one. A turn with the index of the one before it takes that one's place. */
  | { type: "turn"; runId: string; index: number; message: UserMessage; key?: string }
  /** The call at this position of the open step repeats the waiting call that has `key`, and shares its pauses. */
  | { type: "joined"; position: number; key: string }
  /** Closes a step whose calls still wait, by giving each of them a stand-in result. */
  | { type: "standIns"; calls: WaitingCall[]; results: ToolResult[] }
  /** The one result of a call that had a stand-in. `input` is what it ran with. */
  | { type: "late"; key: string; id: string; input: unknown; results: [ToolResult] };

/** A call that has a stand-in result in a thread, and no outcome there yet. */
export type WaitingCall = {
  /** The key of its record. A call that joined an earlier one has that one's key. */
  key: string;
  /** Names it in the thread. */
  id: string;
  position: number;
  request: ToolCall;
  /** When its first pause expires. Absent if it was stopped before it paused. */
  expiresAt?: number;
};

export type TurnEntry = Extract<RunEntry, { type: "turn" }>;
export type LateEntry = Extract<RunEntry, { type: "late" }>;
export type StartEntry = Extract<RunEntry, { type: "start" }>;

type NamedResult = StoredResult & { callId: string; name: string };

/** Gives the entry with each result in it changed. */
function mapResults<From, To>(entry: RunEntry, change: (result: From) => To): unknown {
  const changeAll = ({ results }: Pick<ToolMessage, "results">): To[] => (results as From[]).map(change);
  if ("results" in entry) return { ...entry, results: changeAll(entry) };
  if (entry.type !== "start") return entry;
  const messages = entry.messages.map((message) =>
    message.role === "tool" ? { ...message, results: changeAll(message) } : message,
  );
  return { type: entry.type, messages, state: entry.state };
}

export function encodeEntry(entry: RunEntry): string {
  return JSON.stringify(mapResults(entry, nameAndStore));
}

function nameAndStore(result: ToolResult): NamedResult {
  // `run.output` must keep its type when the run is read again, and a schema can give dates.
  const store = result.name === FINAL_ANSWER ? storeExactResult : storeResult;
  return Object.assign(store(result), { callId: result.callId, name: result.name });
}

export function decodeEntry(text: string): RunEntry {
  return mapResults(JSON.parse(text) as RunEntry, (result: NamedResult) =>
    restoreResult(result, result.callId, result.name),
  ) as RunEntry;
}
