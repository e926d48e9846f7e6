import type { ToolCall } from "../../protocol/call.js";
import type { Delta } from "../../protocol/model.js";
import { anyOf, CLOSER, ELEMENT, HEADER, LONGEST_TAG, NAME, OPENER, REASONING_END, TOKEN } from "./markup.js";
import type { TextCallOptions } from "./read-reply.js";

const MARKUP = anyOf([OPENER, CLOSER, ELEMENT, HEADER, TOKEN]);
const MAY_START_MARKUP = /[<[`◁]|\bto=|\bto?$/;

// The first matches the start of an answer that is only calls. The second matches a start that is too short to tell.
const STARTS_CALLS = new RegExp(
  String.raw`^(?:\[(?!THINK\])|[{\x60]|call:|${NAME.source}\s*(?:[({[<]|:\d|\x60{3}))`,
  "u",
);
const UNDECIDED = new RegExp(String.raw`^(?:\[[A-Z]*|${NAME.source}\s*(?::|\x60{0,2}))?$`, "u");

/**
 * Passes on a reply's words as they come, up to the first thing that may be markup. The rest waits until the whole
 * reply has been read, so the calls never depend on how the stream was split.
 */
export class WordStream {
  readonly #onDelta: (delta: Delta) => void;
  /** Whether an untagged answer may yet open, after the model's reasoning. */
  #mayReopen: boolean;
  #held = "";
  /** Blanks wait for the next word, since those before a call are not part of the text. */
  #blanks = "";
  #told = 0;
  #state: "opening" | "words" | "stopped";

  constructor(onDelta: (delta: Delta) => void, { untagged = false }: TextCallOptions) {
    this.#onDelta = onDelta;
    this.#mayReopen = untagged;
    this.#state = untagged ? "opening" : "words";
  }

  push(text: string): void {
    if (this.#state === "stopped") return;
    this.#held += text;
    if (this.#state === "opening") this.#judgeOpening();
    while (this.#state === "words" && this.#passWords()) this.#judgeOpening();
  }

  /** Gives the listener what it has not yet heard of the reply as it was read. */
  finish(text: string, calls: readonly ToolCall[]): void {
    if (text.length > this.#told) this.#onDelta({ type: "text", text: text.slice(this.#told) });
    for (const [index, { id, name, arguments: sent }] of calls.entries()) {
      const written = typeof sent === "string" ? sent : JSON.stringify(sent);
      this.#onDelta({ type: "arguments", index, callId: id, name, text: written });
    }
  }

  #judgeOpening(): void {
    this.#release(this.#held.length - this.#held.trimStart().length);
    if (UNDECIDED.test(this.#held)) this.#state = this.#held.length > LONGEST_TAG ? "stopped" : "opening";
    else this.#state = STARTS_CALLS.test(this.#held) ? "stopped" : "words";
  }

  /** Passes on the held words. Gives true if it stopped where reasoning ends, since untagged calls may start there. */
  #passWords(): boolean {
    const markupAt = this.#held.search(MARKUP);
    const words = markupAt < 0 ? this.#held : this.#held.slice(0, markupAt);
    const reasoning = this.#mayReopen && REASONING_END.exec(words);
    if (reasoning) {
      this.#release(reasoning.index + reasoning[0].length);
      this.#mayReopen = false;
      return true;
    }
    const tail = words.slice(-LONGEST_TAG);
    const doubtAt = tail.search(MAY_START_MARKUP);
    this.#release(doubtAt < 0 ? words.length : words.length - tail.length + doubtAt);
    if (markupAt >= 0) this.#state = "stopped";
    return false;
  }

  #release(length: number): void {
    const released = this.#held.slice(0, length);
    const words = released.trimEnd();
    this.#held = this.#held.slice(length);
    if (words !== "") {
      this.#onDelta({ type: "text", text: this.#blanks + words });
      this.#told += this.#blanks.length + words.length;
      this.#blanks = "";
    }
    this.#blanks += released.slice(words.length);
  }
}
