import type { ToolEvent } from "../../protocol/events.js";
import type { RunResult } from "../../protocol/run.js";
import { contentOf, glimpse, headline, repairsOf } from "../calls/describe.js";
import { noteCause, noteNestedCall, noteProgress } from "../calls/report.js";
import { note, print, write } from "../output.js";
import { indent, messageOf, paint, paintNote, printable, printableLine, shorten } from "../text.js";

const MOST_LINES = 6;

const ENDINGS: Partial<Record<RunResult["status"], string>> = {
  aborted: "Cancelled.",
  paused: "A call is waiting. Once it has been answered, your next message takes it up.",
  max_steps: "The model used all of its steps. Tell it to go on, or raise --max-steps.",
  truncated: "The reply was cut off.",
  refused: "The model refused.",
};

/** Shows one turn as it happens. */
export class Transcript {
  /** The turn's own run and its steps. Whatever lies deeper was started by a tool. */
  readonly #own = new Set<string | undefined>();
  #streamed = "";
  #isMidLine = false;

  readonly hear = (event: ToolEvent): void => {
    const isOwn = event.parentId === undefined || this.#own.has(event.parentId);
    switch (event.type) {
      case "run_start":
      case "step_start":
        if (!isOwn) return;
        this.#own.add(event.id);
        this.#streamed = "";
        return;
      case "model_delta":
        if (isOwn && event.delta.type === "text") this.#say(event.delta.text);
        return;
      case "step_end":
        if (isOwn && this.#streamed === "") this.#say(event.reply?.calls.length ? "" : (event.reply?.text ?? ""));
        return;
      case "call_start":
        this.#endLine();
        if (isOwn) print(paint("dim", `→ ${printableLine(event.name)} ${glimpse(event.arguments)}`));
        return;
      case "call_progress":
        return noteProgress(event.name, event.data);
      case "call_end": {
        if (!isOwn) return noteNestedCall(event);
        print(headline(event.result, event.duration));
        const details = [repairsOf(event.result), firstLines(contentOf(event.result))].filter(Boolean).join("\n");
        print(paint("dim", indent(details)));
        return noteCause(event);
      }
    }
  };

  end({ status, text, error }: RunResult): void {
    this.#endLine();
    // A `returnDirect` tool's result is the answer, and no model streamed it.
    if (status === "done" && text !== this.#streamed) print(printable(text));
    const ending = ENDINGS[status];
    if (ending) note(paintNote("yellow", ending));
    if (status === "failed") note(`${paintNote("red", "error:")} ${printable(withCauses(error))}`);
  }

  #say(text: string): void {
    if (text === "") return;
    this.#streamed += text;
    this.#isMidLine = !text.endsWith("\n");
    write(printable(text));
  }

  #endLine(): void {
    if (this.#isMidLine) print();
    this.#isMidLine = false;
  }
}

function firstLines(text: string): string {
  const lines = text.split("\n");
  const shown = lines.slice(0, MOST_LINES).map((line) => shorten(line, 240));
  return [...shown, ...(lines.length > MOST_LINES ? [`… ${lines.length - MOST_LINES} more`] : [])].join("\n");
}

/** The clients say only "Connection error", and keep the reason further down. */
function withCauses(error: unknown): string {
  let root = error;
  for (let depth = 0; depth < 5 && root instanceof Error && root.cause !== undefined; depth++) root = root.cause;
  return root === error ? messageOf(error) : `${messageOf(error)} (${messageOf(root)})`;
}
