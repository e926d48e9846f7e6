import { isRecord } from "../../protocol/json.js";

/** The value of JSON text, or `undefined` if it is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The position after the string whose quote is at `start`, or the text's length if it never closes. */
export function endOfString(text: string, start: number): number {
  let at = start + 1;
  while (at < text.length && text[at] !== text[start]) at += text[at] === "\\" ? 2 : 1;
  return Math.min(at + 1, text.length);
}

/** The members of an object or list, each with its value as it was written. A list's keys are indexes. */
export function memberSpans(text: string): { key: string; value: string }[] {
  const members: { key: string; value: string }[] = [];
  let key: string | undefined;
  let start = 1;
  for (let at = 1, depth = 0; at < text.length; at++) {
    const character = text[at];
    if (character === '"' || character === "'") at = endOfString(text, at) - 1;
    else if (character === "{" || character === "[") depth++;
    else if (depth > 0) depth -= character === "}" || character === "]" ? 1 : 0;
    else if (character === ":" && key === undefined) {
      key = unquote(text.slice(start, at).trim());
      start = at + 1;
    } else if (character === "," || character === "}" || character === "]") {
      const value = text.slice(start, at).trim();
      if (value !== "") members.push({ key: key ?? String(members.length), value });
      [key, start] = [undefined, at + 1];
    }
  }
  return members;
}

/** The text of a string in JSON's or Python's quotes. */
export function unquote(literal: string): string {
  const value = parseJson(literal);
  return typeof value === "string" ? value : literal.replace(/^'(.*)'$/s, "$1");
}

/** Whether these are arguments that visibly came to their end. Blank ones may have been cut off before they began. */
export function isWholeArguments(sent: unknown): boolean {
  return isRecord(typeof sent === "string" ? parseJson(sent) : sent);
}

/** The same for arguments that arrive parsed, where a call that was cut off before they began has `{}`. */
export function hasMembers(sent: unknown): boolean {
  return isRecord(sent) && Object.keys(sent).length > 0;
}
