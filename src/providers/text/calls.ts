// The grammar of calls. It is the same inside any family's tags and outside them, since models mix the notations.
import type { Cursor } from "../../arguments/cursor.js";
import { jsonCalls } from "./json.js";
import { anyOf, ELEMENT, NAME } from "./markup.js";
import { pythonArguments } from "./python.js";
import { demand, type Offered, skip, takeBrackets, type Written } from "./reading.js";
import { readElement, readPairs } from "./xml.js";

const AT_ELEMENT = new RegExp(`(?=${ELEMENT.source})`, "y");
const OPENING_FENCE = /```(?:[\w-]{1,20}(?=\s)|json)?|`/y;

/** What stands between a tool's name and its JSON arguments. */
const BEFORE_ARGUMENTS = anyOf(
  [
    // Mistral.
    /(?:\[CALL_ID\]\w{1,64})?\[ARGS\]/,
    // Kimi, which numbers its calls.
    /(?::\d{1,9})?\s{0,9}<\|tool_call_argument_begin\|>/,
    // DeepSeek 3.1.
    /<[|｜]tool[_▁]sep[|｜]>/,
    // GLM 4 and DeepSeek 3.
    /(?=\{|```)/,
  ],
  "y",
);

/** DeepSeek 3 writes the call's type where 3.1 writes its name. */
const TYPE_LABEL = /function\s{0,9}<[|｜]tool[_▁]sep[|｜]>(?!\s*\{)/y;

/** After a call: a separator, and then the start of another. */
const NEXT_CALL = new RegExp(
  String.raw`[ \t\r]*[,;\n]\s*(?=\[(?!/?(?:END_)?TOOL_)|\{|${NAME.source}(?:\(|\r?\n\{))|\s*(?=${ELEMENT.source})`,
  "uy",
);

/** Reads one or more calls, in a code fence or not, and leaves the cursor after them. */
export function readCalls(cursor: Cursor, offered: Offered): Written[] {
  return fenced(cursor, () => {
    const groups: Written[][] = [];
    do groups.push(cursor.peek() === "[" ? readList(cursor, offered) : readCall(cursor, offered));
    while (cursor.take(NEXT_CALL));
    cursor.take(/;/y);
    return groups.flat();
  });
}

/** A call's JSON arguments, as they were written. */
export function readObject(cursor: Cursor): string {
  return fenced(cursor, () => {
    demand(cursor, /(?=\{)/y, "the arguments as a JSON object");
    return takeBrackets(cursor);
  });
}

function fenced<Content>(cursor: Cursor, read: () => Content): Content {
  const fence = skip(cursor, OPENING_FENCE);
  const content = read();
  if (fence) demand(cursor, fence === "`" ? /`/y : /```/y, "the end of the code fence");
  return content;
}

function readList(cursor: Cursor, offered: Offered): Written[] {
  const groups: Written[][] = [];
  cursor.at++;
  while (!skip(cursor, /\]/y)) {
    groups.push(readCall(cursor, offered));
    demand(cursor, /,|(?=\])/y, '"," or "]"');
  }
  return groups.flat();
}

function readCall(cursor: Cursor, offered: Offered): Written[] {
  if (cursor.peek() === "{") return jsonCalls(takeBrackets(cursor), offered);
  if (cursor.take(AT_ELEMENT) !== undefined) return [readElement(cursor, offered)];
  cursor.take(TYPE_LABEL);
  const isGemma = cursor.take(/call:/y) !== undefined;
  const name = demand(cursor, NAME, "a call");
  // Gemma's arguments are a dictionary with bare keys and its own quotes.
  if (isGemma && cursor.peek() === "{") return [{ name, arguments: pythonArguments(`(${takeBrackets(cursor)})`) }];
  if (cursor.peek() === "(") {
    // Llama calls its built-in tools as `name.call(...)`.
    const tool = offered.find(name) ? name : name.replace(/\.call$/, "");
    return [{ name: tool, arguments: pythonArguments(takeBrackets(cursor)) }];
  }
  const isJson = cursor.take(BEFORE_ARGUMENTS) !== undefined;
  return [{ name, arguments: isJson ? readObject(cursor) : readPairs(cursor, offered.find(name)) }];
}
