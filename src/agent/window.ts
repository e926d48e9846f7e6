import { copyData } from "../protocol/copy.js";
import type { Message } from "../protocol/model.js";
import type { Changeable, History } from "./history.js";
import { Mirror } from "./mirror.js";

/** Picks the messages that the model sees: the run's own input, and the latest few. */
export class Window {
  /** The history with the run's own input in place. It is kept, so that a step does not copy the history. */
  readonly #shown: Mirror<Message>;

  constructor(
    private readonly history: History,
    private readonly current: Changeable,
    private readonly size: number,
  ) {
    this.#shown = new Mirror(history.messages);
  }

  messages(): readonly Message[] {
    const { inputIndex } = this.history;
    const shown = this.#shown.refresh();
    const input = copyData(this.current.input);
    shown[inputIndex] = input;
    const start = this.#start();
    if (start === 0) return shown;
    return start > inputIndex ? [input, ...shown.slice(start)] : shown.slice(start);
  }

  hidden(): number {
    const start = this.#start();
    return start > this.history.inputIndex ? start - 1 : start;
  }

  /** The first message that the next turn of a thread is likely to show. */
  firstNeeded(): number {
    return 0;
  }

  #start(): number {
    const { messages, isOpen } = this.history;
    // While calls run, the count is of the request that led to them.
    const length = isOpen ? messages.length - 1 : messages.length;
    const start = Math.max(0, length - this.size - this.current.expanded);
    return messages[start]?.role === "tool" ? start - 1 : start;
  }
}
