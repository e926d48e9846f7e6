import type { CallEvent, Listener } from "../../protocol/events.js";
import { note, print } from "../output.js";
import { indent, paint, paintNote, printableLine } from "../text.js";
import { causeOf, contentOf, glimpse, headline, repairsOf, statusOf } from "./describe.js";

type End = Extract<CallEvent, { type: "call_end" }>;
type Started = { sent: unknown; end?: End };

export function noteProgress(name: string, data: unknown): void {
  note(paintNote("dim", `  ${printableLine(name)}: ${glimpse(data)}`));
}

/** A call that a tool made. */
export function noteNestedCall({ name, result }: End): void {
  note(paintNote("dim", `  ↳ ${printableLine(name)}  ${statusOf(result)}`));
}

export function noteCause({ result }: End): void {
  const cause = causeOf(result);
  if (cause) note(paintNote("yellow", cause));
}

/** Prints each call once it and those before it have ended. Progress goes to standard error as it comes. */
export function reportInOrder(): Listener {
  const waiting = new Map<string, Started>();
  let isFirst = true;
  return (event) => {
    if (event.type === "call_progress") return noteProgress(event.name, event.data);
    if (event.type === "call_start" && event.parentId === undefined) waiting.set(event.id, { sent: event.arguments });
    if (event.type !== "call_end") return;
    const started = waiting.get(event.id);
    if (!started) return noteNestedCall(event);
    started.end = event;
    for (const [id, { sent, end }] of waiting) {
      if (!end) break;
      waiting.delete(id);
      if (!isFirst) print();
      isFirst = false;
      printCall(sent, end);
    }
  };
}

function printCall(sent: unknown, end: End): void {
  const { result, duration } = end;
  print(headline(result, duration));
  for (const detail of [glimpse(sent), repairsOf(result)]) {
    if (detail && detail !== "{}") print(paint("dim", `  ${detail}`));
  }
  print(indent(contentOf(result)));
  noteCause(end);
}
