import { attempt, Cursor, Unreadable } from "../../arguments/cursor.js";
import { readCalls } from "./calls.js";
import { ARGUMENT_KEYS, NAME_KEYS } from "./json.js";
import { anyOf, CLOSER, NAME, NEXT_TURN, OPENER, REASONING_END, TOKEN } from "./markup.js";
import { type Found, type Offered, seek, skip, type Written } from "./reading.js";

// A closing tag counts too, since a server may have taken the opening tag out of the text.
const TOKENS = new RegExp(`(?!${anyOf([NEXT_TURN, OPENER]).source})(?:${anyOf([TOKEN, CLOSER, /\s+/]).source})`, "y");
const AT_END = new RegExp(`(?=${NEXT_TURN.source})|$`, "y");
const NAMES = new RegExp(NAME.source, "gu");

// What follows a tool's name in `f(a=1)`, `{"f": {`, GLM's `f {` or ReAct's `f Action Input:`, and does not in a sentence.
const ARGUMENTS_FOLLOW =
  /\(\s*(?:[\w\\]{1,200}\s*[=:]|[)"'{[\d*-]|$)|["']\s*(?:[:,]\s*\{|\(\w{1,200}=)|\s*(?:json\s*)?\{\s*["'}]|\{\w{1,200}:|\s+Action Input:/y;
const NAME_KEY_BEFORE = new RegExp(String.raw`(?:${NAME_KEYS.join("|")})["']?\s*:\s*["']$`);
const BEFORE_NEXT_KEY = /["']\s*,\s*["']/y;
const ARGUMENT_KEY = new RegExp(String.raw`(?:${ARGUMENT_KEYS.join("|")})["']?\s*:`);

export const AMONG_WORDS: Unreadable = new Unreadable("syntax", "", "it stands among other text");

/** What a reply holds if its answer, after any reasoning, begins with a call that has no tag. */
export function readUntagged(reply: string, offered: Offered): Found | undefined {
  const reasoning = REASONING_END.exec(reply);
  const found = readAnswer(reply, 0, offered);
  return found ?? (reasoning ? readAnswer(reply, reasoning.index + reasoning[0].length, offered) : undefined);
}

function readAnswer(reply: string, answerAt: number, offered: Offered): Found | undefined {
  const cursor = new Cursor(reply, 0);
  cursor.at = answerAt;
  const read = attempt(() => readOnlyCalls(cursor, offered));
  const around = { text: reply.slice(0, answerAt).trimEnd(), answerAt };
  if (!(read instanceof Unreadable)) return { ...around, calls: read, end: cursor.at };
  if (!toolNamedIn(reply.slice(answerAt, cursor.at), offered, true)) return undefined;
  return { ...around, calls: [{ source: reply.slice(answerAt), fault: read }], end: reply.length };
}

function readOnlyCalls(cursor: Cursor, offered: Offered): Written[] {
  const groups: Written[][] = [];
  while (skip(cursor, TOKENS));
  const isList = cursor.peek() === "[";
  do {
    groups.push(readCalls(cursor, offered));
    while (skip(cursor, TOKENS));
  } while (/[`[{]/.test(cursor.peek()));
  const calls = groups.flat();
  // `plot(x=1)` may be code that the user asked for, and `{"name": "search"}` may be data.
  const isMeant = calls.some(({ name }) => isList || offered.find(name)) && calls.every((call) => call.arguments);
  if (!isMeant || cursor.take(AT_END) === undefined) throw AMONG_WORDS;
  return calls;
}

/** The first offered tool that this text names. With `asCall`, the name must be written as it would be in a call. */
export function toolNamedIn(text: string, offered: Offered, asCall: boolean): string | undefined {
  const cursor = new Cursor(text, 0);
  const hasArguments = asCall && ARGUMENT_KEY.test(text);
  for (let word; (word = seek(cursor, NAMES));) {
    // Models put a module's name in front, as in `api.search(...)`.
    const tool = offered.find(word[0]) ?? offered.find(word[0].slice(word[0].indexOf(".") + 1));
    if (!tool) continue;
    if (!asCall || cursor.take(ARGUMENTS_FOLLOW)) return tool.name;
    if (!NAME_KEY_BEFORE.test(text.slice(Math.max(0, word.index - 30), word.index))) continue;
    // In JSON, a name is only a call's if arguments come with it: under a key of their own, or right beside it.
    const nextKey = cursor.take(BEFORE_NEXT_KEY) && cursor.take(NAME);
    if (hasArguments || (nextKey && Object.hasOwn(tool.inputSchema.properties ?? {}, nextKey))) return tool.name;
  }
  return undefined;
}
