import { defaultContent } from "../../core.js";
import type { ContentPart } from "../../protocol/call.js";
import { fullTexts } from "../../protocol/full-text.js";
import { textOf, type ToolResult } from "../../protocol/result.js";
import type { Answer } from "./messages.js";

const NO_OUTPUT = textOf({ content: defaultContent(undefined) });

/** What a script gets from a call. It is made from the content alone, so a script sees no more than the model may. */
export function answerOf(result: ToolResult): Answer {
  if (result.status !== "ok")
    return { kind: "error", text: textOf(result), code: result.status === "error" ? result.error.code : undefined };
  const { artifact } = result;
  const content = result.content.filter((part, position) => position === 0 || !isEditNote(part));
  if (content.some(({ type }) => type !== "text")) return { kind: "json", text: JSON.stringify(content) };

  const text = fullTexts.get(result.content) ?? textOf({ content });
  if (text === NO_OUTPUT && artifact === undefined) return { kind: "undefined", text: "" };
  if (text === NO_OUTPUT && artifact === "") return { kind: "string", text: "" };
  // A tool's string stays one even if it reads as JSON, and so do digits that a number would round.
  const isString = text === artifact || (/^-?\d+$/.test(text) && String(Number(text)) !== text);
  return { kind: isString ? "string" : "json", text };
}

/** The model reads of a reviewer's edit in the result of the whole script. In a value, the note would spoil the JSON. */
function isEditNote(part: ContentPart): boolean {
  return part.type === "text" && part.text.startsWith("A reviewer changed the input of ");
}
