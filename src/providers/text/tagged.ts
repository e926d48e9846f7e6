import { attempt, Cursor, Unreadable } from "../../arguments/cursor.js";
import { readCalls, readObject } from "./calls.js";
import * as markup from "./markup.js";
import { demand, type Found, type Offered, seek, skip, type Written } from "./reading.js";

const { anyOf, CLOSER, ELEMENT, HEADER, LONE_OPENER, OPENER, REASONING_END, REASONING_START, NEXT_TURN, TOKEN } =
  markup;

// If two of these patterns match at one place, the earlier in this list wins.
const MARKS = {
  inlineCode: /(?<!`)`[^`\n]+`/,
  reasoning: REASONING_START,
  reasoningEnd: REASONING_END,
  nextTurn: NEXT_TURN,
  opener: anyOf([OPENER, ELEMENT]),
  header: HEADER,
  leftover: anyOf([CLOSER, TOKEN]),
};
const MARK = new RegExp(
  Object.entries(MARKS)
    .map(([kind, { source }]) => `(?<${kind}>${source})`)
    .join("|"),
  "g",
);

const OPENERS = anyOf([OPENER], "y");
const AT_BLOCK_END = new RegExp(`(?=${anyOf([CLOSER, OPENER, TOKEN, NEXT_TURN, REASONING_END]).source})|$`, "y");
const AFTER_FAULT = anyOf([CLOSER, OPENER, REASONING_END], "g");
const END_OF_REASONING = anyOf([REASONING_END], "g");
const WHOLE_HEADER = /[^]{0,300}?<\|message\|>/y;

/** Finds the calls that stand in tags. A tag inside reasoning or inline code is only talk about a call. */
export function readTagged(reply: string, offered: Offered): Found {
  const cursor = new Cursor(reply, 0);
  let calls: Found["calls"] = [];
  let words: string[] = [];
  let [wordsAt, answerAt, end, hasHeaders] = [0, 0, reply.length, false];

  for (let mark; (mark = seek(cursor, MARK));) {
    const is = mark.groups as Record<keyof typeof MARKS, string | undefined>;
    if (is.nextTurn && calls.length > 0) {
      // Whatever follows rests on a result that no tool gave.
      end = mark.index;
      break;
    }
    if (is.reasoning) {
      seek(cursor, END_OF_REASONING);
      answerAt = cursor.at;
    } else if (is.reasoningEnd && answerAt === 0) {
      // Some templates open the reasoning in the prompt, so all that came before was reasoning.
      [calls, words, wordsAt, answerAt] = [[], [], 0, cursor.at];
    } else if (is.opener || is.leftover || (is.header && cursor.take(WHOLE_HEADER))) {
      words.push(reply.slice(wordsAt, mark.index));
      if (!is.leftover) for (const call of readBlock(cursor, mark, offered)) calls.push(call);
      hasHeaders ||= is.header !== undefined;
      wordsAt = cursor.at;
    }
  }
  if (calls.length === 0 && !hasHeaders) return { text: reply, calls, answerAt, end };
  return { text: joined([...words, reply.slice(wordsAt, end)]), calls, answerAt, end };
}

/** The pieces of text between the markup. A code fence that held nothing but the calls goes with them. */
function joined([first = "", ...others]: readonly string[]): string {
  const rest = others.join("");
  const [opening, closing] = [/```\w{0,20}\s{1,20}$/.exec(first), /^\s*```(?!\w)/.exec(rest)];
  return (opening && closing ? first.slice(0, opening.index) + rest.slice(closing[0].length) : first + rest).trimEnd();
}

/** With the cursor after an opening tag or a header. It never steps back over a block, which keeps the time linear. */
function readBlock(cursor: Cursor, mark: RegExpExecArray, offered: Offered): Found["calls"] {
  const { header, opener = "" } = mark.groups ?? {};
  if (ELEMENT.test(opener)) cursor.at = mark.index;
  const calls = attempt(() =>
    header ? readMessage(cursor, cursor.text.slice(mark.index, cursor.at)) : readInTags(cursor, opener, offered),
  );
  if (!(calls instanceof Unreadable)) return calls;

  const next = seek(cursor, AFTER_FAULT);
  if (next && REASONING_END.test(next[0])) cursor.at = next.index;
  // A call that opens before this one has closed may be part of its arguments, so nothing more is read.
  else if (next && OPENER.test(next[0])) cursor.at = cursor.text.length;
  return [{ source: cursor.text.slice(mark.index, cursor.at), fault: calls }];
}

function readInTags(cursor: Cursor, opener: string, offered: Offered): Written[] {
  // A list of calls has a tag, and each call in it another.
  while (skip(cursor, OPENERS));
  const calls = readCalls(cursor, offered);
  const wordsMayFollow = ELEMENT.test(opener) || (LONE_OPENER.test(opener) && cursor.take(/(?=\s+\p{L})/uy) === "");
  // A model may stop without the closing tag once its calls are whole.
  if (!wordsMayFollow) demand(cursor, AT_BLOCK_END, "the closing tag");
  return calls;
}

/** A message of gpt-oss is a call if it has a recipient. Otherwise its channel says if it is reasoning or words. */
function readMessage(cursor: Cursor, header: string): Written[] {
  const name = /\bto=(?:functions\.)?([^\s<]+)/.exec(header)?.[1];
  if (name === undefined) {
    if (header.includes("analysis")) seek(cursor, /<\|end\|>/g);
    return [];
  }
  const sent = readObject(cursor);
  demand(cursor, AT_BLOCK_END, "<|call|>");
  return [{ name, arguments: sent }];
}
