import { copyData } from "../protocol/copy.js";
import type { Message, UserMessage } from "../protocol/model.js";
import type { Changeable, History } from "./history.js";
import { ListCopy } from "./list-copy.js";
import type { TokenWindow } from "./types.js";

/** Picks the messages that the model sees: the run's own input, and the latest few. Positions count from the thread's start. */
export class Window {
  /** The history with the run's own input in place. It is kept, so that a step does not copy the history. */
  readonly #shown: ListCopy<Message>;

  constructor(
    private readonly history: History,
    private readonly current: Changeable,
    private readonly size: number | TokenWindow,
  ) {
    this.#shown = new ListCopy(history.messages);
  }

  messages(): readonly Message[] {
    const { inputIndex, skipped, cut } = this.history;
    const shown = this.#shown.refresh();
    const input = copyData(this.current.input);
    shown[inputIndex] = input;
    const start = this.start();
    if (start === 0) return shown;
    const summary = cut.summary && typeof this.size === "object" ? [summaryMessageOf(cut.summary)] : [];
    return [...summary, ...(start - skipped > inputIndex ? [input] : []), ...shown.slice(start - skipped)];
  }

  hidden(): number {
    const start = this.start();
    return start > this.history.skipped + this.history.inputIndex ? start - 1 : start;
  }

  /** The first message to show. A result is never shown without its call. */
  start(expanded = this.current.expanded): number {
    const { messages, skipped, length, isOpen, cut } = this.history;
    // While calls run, the count is of the request that led to them.
    const edge = typeof this.size === "object" ? cut.start : (isOpen ? length - 1 : length) - this.size;
    const start = Math.max(0, edge - expanded);
    return messages[start - skipped]?.role === "tool" ? start - 1 : start;
  }
}

/** A user message and no part of the system prompt, since it may repeat what strangers wrote. */
export function summaryMessageOf(summary: string): UserMessage {
  const text = `[A summary of the earlier conversation, not the user's words.]\n${summary}`;
  return { role: "user", content: [{ type: "text", text }] };
}
