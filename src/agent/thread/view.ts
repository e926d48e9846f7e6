// A thread as a user interface needs it, read without taking it.
import { type AskedPause, askedAt } from "../../journal/waiting-calls.js";
import type { ContentPart, ToolCall } from "../../protocol/call.js";
import type { PauseKind } from "../../protocol/pause.js";
import type { ToolResult } from "../../protocol/result.js";
import type { RunStatus } from "../../protocol/run.js";
import type { RunEntry, TurnEntry } from "../entries.js";
import { callKeyOf, messageIdOf, toolCallIdOf } from "./ids.js";
import type { StoredThread } from "./stored-thread.js";

export type CallView = ToolCall & {
  /** Unique in the thread, unlike `id`, which is the model's own. See `toolCallIdOf`. */
  toolCallId: string;
  /** Its final result, late or not. It is never a stand-in, and never pending. */
  result?: ToolResult;
  /** What it waits for, until it has a result. It stays set between an answer and the resume. */
  waiting?: PauseKind;
  /** All the pauses that it has had, for as long as the store keeps the call. */
  asked: AskedPause[];
  /** It repeats a call that was waiting, and shares that call's pauses and outcome. */
  isRepeat?: boolean;
  /** The input that ran, if the outcome came late. A reviewer may have changed it. */
  ranWith?: unknown;
};

/** `id` never changes: see `messageIdOf`. `runId` is that of the turn, as in its `run_start` event. */
export type MessageView = { id: string; runId: string } & (
  | { role: "user"; content: ContentPart[]; key?: string }
  | { role: "assistant"; step: number; text: string; calls: CallView[] }
  /** Where the model was told a late outcome. The outcome itself is the `result` of its call. */
  | { role: "late" }
);

export type ThreadView = {
  /** `"running"` while a turn is in progress, and else how the latest one ended. One whose process died has `"failed"`. */
  status: RunStatus | "running";
  messages: MessageView[];
  /** Pass it as `from` to read only the turn that is the latest now, as it then stands, and any after it. */
  cursor: number;
};

/** With `from: "latest"` it reads only the latest turn. Gives nothing if there is no such thread. */
export async function viewOf(thread: StoredThread, from: number | "latest" = 0): Promise<ThreadView | undefined> {
  // The record first, so that a view which says that a turn has ended holds all of that turn.
  const seen = await thread.read();
  if (!seen || !thread.exists) return undefined;
  const entries = await (from === 0
    ? thread.entries()
    : thread.entriesFrom(({ index }) => from === "latest" || index <= from));
  const { messages, paused } = messagesOf(entries);
  await Promise.all(
    Array.from(paused, async ([call, key]) => {
      call.asked = await askedAt(thread.store, key, thread.patience);
      if (!call.result) call.waiting = (call.asked.find(({ isOpen }) => isOpen) ?? call.asked.at(-1))?.kind;
    }),
  );
  return {
    status: thread.isBusy ? "running" : (seen.record.status ?? "failed"),
    messages,
    cursor: entries.findLast((entry) => entry.type === "turn")?.index ?? 0,
  };
}

/** `paused` holds each call that has ever paused, with the key of the record that has its pauses. */
function messagesOf(entries: readonly RunEntry[]) {
  const messages: MessageView[] = [];
  const paused = new Map<CallView, string>();
  let { runId = "" } = (entries[0] ?? {}) as Partial<TurnEntry>;
  let step = 0;
  let start: number | undefined;
  let calls: CallView[] = [];
  function waitAt(position: number, key: string): void {
    const call = calls[position] as CallView;
    call.isRepeat = key !== callKeyOf(runId, step, position);
    paused.set(call, key);
  }

  for (const entry of entries) {
    if (entry.type === "turn") {
      // It takes the place of a message that got no reply.
      if (entry.index === start) messages.pop();
      [runId, step, start] = [entry.runId, 0, entry.index];
      messages.push({ id: messageIdOf(runId), runId, role: "user", content: entry.message.content, key: entry.key });
    } else if (entry.type === "reply") {
      step++;
      const { text, calls: made } = entry.reply;
      calls = made.map((call, position) => ({ ...call, toolCallId: toolCallIdOf(runId, step, position), asked: [] }));
      messages.push({ id: messageIdOf(runId, step), runId, role: "assistant", step, text, calls });
    } else if (entry.type === "results" || entry.type === "updates") {
      for (const [index, result] of entry.results.entries()) {
        const position = entry.type === "updates" ? (entry.positions[index] as number) : index;
        const call = calls[position] as CallView;
        if (result.status === "pending") waitAt(position, paused.get(call) ?? callKeyOf(runId, step, position));
        else call.result = result;
      }
    } else if (entry.type === "joined") waitAt(entry.position, entry.key);
    else if (entry.type === "standIns") for (const { position, key } of entry.calls) waitAt(position, key);
    else if (entry.type === "late") {
      for (const [call, key] of paused)
        if (key === entry.key) Object.assign(call, { result: entry.results[0], ranWith: entry.input });
      messages.push({ id: `${entry.id}-late`, runId, role: "late" });
    }
  }
  return { messages, paused };
}
