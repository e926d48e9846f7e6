import type { Repair } from "../protocol/repair.js";
import { attempt, Cursor, Unreadable } from "./cursor.js";
import { readValue } from "./lenient-json.js";
import { isContainer, isObject } from "./numeral.js";

export type Document = { value: unknown; repairs: Repair[] };

const OPENING_FENCE = /`{3,}(?:json[5c]?|javascript|js|python|py|tool_call|tool_code)?/iy;
const CLOSING_FENCE = /`{3,}/y;
const UNFINISHED_FENCE = /`{1,2}$|`{3,}[a-z_]{1,10}$/iy;
// Tokens that open another call are left out: what follows them may have been cut off.
const CLOSING_TOKEN = /<[|｜](?:call|e(?:nd|o[a-z])\w*|[\w▁]{1,40}end|\/\w+)[|｜]>|<(?:end_\w+|eos|tool_call\|)>/y;
const CLOSING_TAG = /<\/[\w:.-]{1,40}>|\[\/[A-Z_]+\]/y;

/** Reads the whole text of a call's arguments: one value, and whatever may stand around it without meaning anything. */
export function readDocument(text: string, deepest: number): Document | Unreadable {
  if (text.trim() === "") return { value: null, repairs: [] };
  const cursor = new Cursor(text, deepest);
  return attempt(() => {
    cursor.peek();
    if (cursor.take(UNFINISHED_FENCE)) throw cursor.truncated();
    const fenced = cursor.take(OPENING_FENCE);
    if (fenced) cursor.note("code_fence");
    let value = readValue(cursor);
    if (isObject(value) && cursor.peek() === "{" && Object.keys(value).length === 0) {
      cursor.note("empty_opener");
      value = readValue(cursor);
    }
    if (fenced) {
      refuseSecondValue(cursor, /[{[]/);
      if (!cursor.take(CLOSING_FENCE))
        throw cursor.take(UNFINISHED_FENCE) ? cursor.truncated() : cursor.unexpected("the end of the code fence");
    }
    while (cursor.peek() !== "" && (cursor.take(CLOSING_TAG) ?? cursor.take(CLOSING_TOKEN))) {
      cursor.note("closing_tag");
    }
    refuseSecondValue(cursor, /[{[`]/);
    if (cursor.peek() !== "") throw cursor.unexpected("nothing after the arguments");
    return { value, repairs: cursor.repairs };
  });
}

function refuseSecondValue(cursor: Cursor, opener: RegExp): void {
  if (opener.test(cursor.peek()))
    throw cursor.ambiguous("more than one JSON value; send one object, and make a separate call for each");
}

/** Reads a value that was sent inside a string. A scalar must be the whole string, without so much as a blank. */
export function readQuoted(text: string, deepest: number): Document | Unreadable | undefined {
  if (!/^(\s*[[{]|-?\d|([tT]rue|[fF]alse|null|None)$)/.test(text)) return undefined;
  const cursor = new Cursor(text, deepest);
  return attempt(() => {
    const value = readValue(cursor);
    if (isContainer(value)) cursor.peek();
    return cursor.at === text.length ? { value, repairs: cursor.repairs } : undefined;
  });
}
