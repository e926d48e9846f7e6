// A thread as a user interface needs it, read without taking it.
import { type AskedPause, askedAt } from "../../journal/waiting-calls.js";
import type { ContentPart, ToolCall } from "../../protocol/call.js";
import type { Pause, PauseKind } from "../../protocol/pause.js";
import type { ToolResult } from "../../protocol/result.js";
import type { RunStatus } from "../../protocol/run.js";
import type { RunEntry, TurnEntry } from "../entries.js";
import { lateMessageOf } from "./history.js";
import type { StoredThread } from "./stored-thread.js";
import { callKeyOf, messageIdOf, toolCallIdOf } from "./waiting.js";

export type CallView = ToolCall & {
  /** Unique in the thread, unlike `id`, which is the model's own. See `toolCallIdOf`. */
  toolCallId: string;
  /** Its final result, late or not. It is never a stand-in, and never pending. */
  result?: ToolResult;
  /** What it waits for, until it has a result. It stays set between an answer and the resume. */
  waiting?: PauseKind;
  /** Its pauses that can be answered now. A call that repeats a waiting one shares that one's pauses and outcome. */
  pauses: Pause[];
  /** All the pauses that it has had, for as long as the store keeps the call. A repeat has none of its own. */
  asked: AskedPause[];
  /** The model was given a stand-in result, so the outcome is, or will be, a `late` message too. */
  hasStandIn: boolean;
};

/** `id` never changes: see `messageIdOf`. `runId` is that of the turn, as in its `run_start` event. */
export type MessageView = { id: string; runId: string } & (
  | { role: "user"; content: ContentPart[]; key?: string }
  | { role: "assistant"; step: number; text: string; calls: CallView[] }
  /** The outcome of the call `toolCallId`, which may be in an earlier turn. `content` is what the model was told. */
  | { role: "late"; toolCallId: string; input: unknown; result: ToolResult; content: ContentPart[] }
);

export type ThreadView = {
  /** `"running"` while a turn is in progress, and else how the latest one ended. One whose process died has `"failed"`. */
  status: RunStatus | "running";
  messages: MessageView[];
  /** Pass it as `from` to read only the turn that is the latest now, as it then stands, and any after it. */
  cursor: number;
  /** Whether any call of the thread waits, also in a turn that was not read. */
  isWaiting: boolean;
};

/** With `from: "latest"` it reads only the latest turn. Gives nothing if there is no such thread. */
export async function viewOf(thread: StoredThread, from: number | "latest" = 0): Promise<ThreadView | undefined> {
  // The record first, so that a view which says that a turn has ended holds all of that turn.
  const seen = await thread.read();
  if (!seen || !thread.exists) return undefined;
  const entries = await (from === 0
    ? thread.entries()
    : thread.entriesFrom(({ index }) => from === "latest" || index <= from));
  const { messages, unfinished, paused } = messagesOf(entries);
  await Promise.all(
    Array.from(paused, async ([call, { key, isRepeat }]) => {
      const asked = await askedAt(thread.store, key, thread.patience);
      if (!isRepeat) call.asked = asked;
      if (call.result) return;
      call.pauses = asked.filter(({ isOpen }) => isOpen);
      call.waiting = (call.pauses[0] ?? asked.at(-1))?.kind;
    }),
  );
  return {
    status: thread.isBusy ? "running" : (seen.record.status ?? "failed"),
    messages,
    cursor: entries.findLast((entry) => entry.type === "turn")?.index ?? 0,
    isWaiting: seen.record.dueAt !== undefined || [...unfinished.keys()].some(({ waiting }) => waiting),
  };
}

/** `unfinished` holds the calls that have no result, and `paused` those that have ever paused, with their records' keys. */
function messagesOf(entries: readonly RunEntry[]) {
  const paused = new Map<CallView, { key: string; isRepeat: boolean }>();
  const messages: MessageView[] = [];
  const unfinished = new Map<CallView, string>();
  let { runId = "" } = (entries[0] ?? {}) as Partial<TurnEntry>;
  let step = 0;
  let start: number | undefined;
  let calls: CallView[] = [];
  function finish(call: CallView, result: ToolResult): void {
    if (result.status === "pending")
      return void paused.set(call, { key: unfinished.get(call) as string, isRepeat: false });
    call.result = result;
    unfinished.delete(call);
  }

  for (const entry of entries) {
    if (entry.type === "turn") {
      if (entry.index === start) messages.pop();
      [runId, step, start] = [entry.runId, 0, entry.index];
      messages.push({ id: messageIdOf(runId), runId, role: "user", content: entry.message.content, key: entry.key });
    } else if (entry.type === "reply") {
      step++;
      calls = entry.reply.calls.map((call, position) => {
        const view = {
          ...call,
          toolCallId: toolCallIdOf(runId, step, position),
          pauses: [],
          asked: [],
          hasStandIn: false,
        };
        unfinished.set(view, callKeyOf(runId, step, position));
        return view;
      });
      messages.push({ id: messageIdOf(runId, step), runId, role: "assistant", step, text: entry.reply.text, calls });
    } else if (entry.type === "results" || entry.type === "updates") {
      for (const [index, result] of entry.results.entries()) {
        finish(calls[entry.type === "updates" ? (entry.positions[index] as number) : index] as CallView, result);
      }
    } else if (entry.type === "standIns") {
      for (const { position, key } of entry.calls) {
        const call = Object.assign(calls[position] as CallView, { hasStandIn: true });
        paused.set(call, { key, isRepeat: key !== unfinished.get(call) });
        unfinished.set(call, key);
      }
    } else if (entry.type === "late") {
      const { id, input, results } = entry;
      for (const [call, key] of unfinished) if (key === entry.key) finish(call, results[0]);
      const { content } = lateMessageOf(entry);
      messages.push({ id: `${id}-late`, runId, role: "late", toolCallId: id, input, result: results[0], content });
    }
  }
  return { messages, unfinished, paused };
}
