// The chunks of the AI SDK's UI message stream that bring the browser's copy of a reply up to date.
import { isAnswer, type PostedPart } from "./posted.js";
import type { Reply, ToolPart } from "./ui-messages.js";

export type Chunk = { type: string; [member: string]: unknown };

const OPEN = "open";

export class ReplyWriter {
  /** How many text parts the browser has whole. */
  #texts: number;
  /** What the browser has of the next text part. */
  #draft = "";
  /** Each call's part as it was last sent, or `OPEN`. An open call must not be sent twice, or the browser would run it twice. */
  readonly #calls: Map<unknown, string>;
  /** Parts that the browser has answered, and goes on sending until the server sends them back. */
  readonly #answered: Set<unknown>;

  /** `shown` are the parts that the browser says it has. A lie spoils only its own copy. */
  constructor(shown: readonly PostedPart[] = []) {
    this.#texts = shown.filter(({ type }) => type === "text").length;
    this.#calls = new Map(shown.filter(isOpen).map(({ toolCallId }) => [toolCallId, OPEN]));
    this.#answered = new Set(shown.filter(isAnswer).map(({ toolCallId }) => toolCallId));
  }

  /** What the store has of the reply, and the browser lacks. */
  *stored({ parts }: Reply): Generator<Chunk> {
    let texts = 0;
    for (const part of parts) {
      if ("toolCallId" in part) yield* this.#call(part);
      else if (++texts > this.#texts) {
        if (part.text.startsWith(this.#draft)) yield* this.draft(part.text);
        yield* this.#endText();
      }
    }
  }

  /** What the browser lacks of the text that the model is writing. */
  *draft(text: string): Generator<Chunk> {
    if (text.length <= this.#draft.length) return;
    const id = `text-${this.#texts}`;
    if (this.#draft === "") yield { type: "text-start", id };
    yield { type: "text-delta", id, delta: text.slice(this.#draft.length) };
    this.#draft = text;
  }

  *end(): Generator<Chunk> {
    yield* this.#endText();
    for (const toolCallId of this.#answered) {
      if (typeof toolCallId !== "string") continue;
      yield { type: "tool-output-error", toolCallId, errorText: "This waits for no answer.", providerExecuted: true };
    }
  }

  *#endText(): Generator<Chunk> {
    if (this.#draft === "") return;
    yield { type: "text-end", id: `text-${this.#texts++}` };
    this.#draft = "";
  }

  *#call(part: ToolPart): Generator<Chunk> {
    const { type, toolCallId, input, providerExecuted } = part;
    const form = isOpen(part) ? OPEN : JSON.stringify(part);
    if (this.#calls.get(toolCallId) === form) return;
    this.#calls.set(toolCallId, form);
    this.#answered.delete(toolCallId);

    yield { type: "tool-input-available", toolCallId, toolName: type.slice("tool-".length), input, providerExecuted };
    if ("approval" in part) {
      const { id: approvalId, requestReason: reason } = part.approval;
      yield { type: "tool-approval-request", toolCallId, approvalId, reason };
      if (part.state === "approval-requested") return;
      yield { type: "tool-approval-response", approvalId, approved: false };
      yield { type: "tool-output-denied", toolCallId };
    }
    if ("output" in part) yield { type: "tool-output-available", toolCallId, output: part.output, providerExecuted };
    if ("errorText" in part)
      yield { type: "tool-output-error", toolCallId, errorText: part.errorText, providerExecuted };
  }
}

function isOpen({ state, providerExecuted }: PostedPart): boolean {
  return state === "input-available" && !providerExecuted;
}
