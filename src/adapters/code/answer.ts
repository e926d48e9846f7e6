import { type Call, defaultContent } from "../../core.js";
import { fullTexts } from "../../protocol/full-text.js";
import { textOf, type ToolResult } from "../../protocol/result.js";
import { isRewritten } from "../imported.js";
import { hasLongDigits, parseKeepingDigits } from "../long-integers.js";
import type { Answer } from "./messages.js";

const NO_OUTPUT = textOf({ content: defaultContent(undefined) });
const EDIT_NOTES = /(\nA reviewer changed the input of [^\n]*)+$/;

/** What a script gets from a call. It is made from the content alone, so a script sees no more than the model may. */
export function answerOf({ tool, journal, path }: Call, result: ToolResult): Answer {
  if (result.status !== "ok")
    return { kind: "error", text: textOf(result), code: result.status === "error" ? result.error.code : undefined };
  const { artifact, content } = result;
  if (content.some(({ type }) => type !== "text")) return { kind: "json", text: JSON.stringify(content) };

  const told = fullTexts.get(content) ?? textOf(result);
  // The model reads of a reviewer's edit in the result of the whole script. In a value, the note would spoil the JSON.
  const text = journal?.step(path)?.ending?.note ? told.replace(EDIT_NOTES, "") : told;
  if (text === NO_OUTPUT && typeof artifact !== "string") return { kind: "undefined", text: "" };
  if (text === NO_OUTPUT && artifact === "") return { kind: "string", text: "" };
  // A tool's string stays a string even if it reads as JSON, also after middleware has redacted it.
  if (text === artifact || (typeof artifact === "string" && !isRewritten(tool))) return { kind: "string", text };
  // Without `toModel`, the digits were written from a number, and are read back as that number.
  return { kind: "json", text: tool.toModel && hasLongDigits(text) ? withDigitsKept(text) : text };
}

function withDigitsKept(text: string): string {
  try {
    return JSON.stringify(parseKeepingDigits(text));
  } catch {
    // It is prose, which the script gets as it is.
    return text;
  }
}
