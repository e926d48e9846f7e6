import { type Cursor, Unreadable } from "../../arguments/cursor.js";
import { aliases, COMMON_NAMES } from "../dialect/aliases.js";
import type { ToolSpec } from "../../protocol/spec.js";
import { anyOf, RAW_QUOTE, withoutEscapes } from "./markup.js";

/** A call as it was read. `arguments` is blank if the model wrote none. */
export type Written = { name: string; arguments: string };

/** Text that was meant as a call and cannot run. */
export type Botched = { source: string; fault: Unreadable };

export type Found = {
  /** The words around the calls. */
  text: string;
  calls: (Written | Botched)[];
  /** Where the model's reasoning ends and its answer begins. */
  answerAt: number;
  /** Where the reply ends, or where a result that the model made up begins. */
  end: number;
};

export type OfferedTool = Pick<ToolSpec, "name" | "inputSchema">;

/** The tools of one request, by the names that a model may write for them. */
export class Offered {
  readonly #byName = new Map<string, OfferedTool>();

  constructor(tools: readonly OfferedTool[]) {
    // Models that were trained on an API's names write "a.b" as "a_b", which is also what a wire would send.
    const sentNames = aliases(
      tools.map(({ name }) => name),
      COMMON_NAMES,
    );
    for (const tool of tools) this.#byName.set(tool.name, tool).set(sentNames.get(tool.name) ?? tool.name, tool);
  }

  find(written: string): OfferedTool | undefined {
    const name = withoutEscapes(written);
    return this.#byName.get(name) ?? this.#byName.get(name.replace(/^functions\./, ""));
  }
}

/** What to throw where the text is not what a call needs. */
export function expected(cursor: Cursor, what: string): Unreadable {
  if (cursor.peek() === "") return cursor.truncated();
  const found = JSON.stringify(cursor.text.slice(cursor.at, cursor.at + 20));
  return new Unreadable("syntax", "", `expected ${what}, found ${found}`);
}

/** Steps over blanks, and then over what a sticky pattern matches. */
export function skip(cursor: Cursor, pattern: RegExp): string | undefined {
  cursor.peek();
  return cursor.take(pattern);
}

/** Like `skip`, but throws if the pattern does not match. */
export function demand(cursor: Cursor, pattern: RegExp, what: string): string {
  const taken = skip(cursor, pattern);
  if (taken === undefined) throw expected(cursor, what);
  return taken;
}

/** Steps past the next match of a global pattern, or to the end of the text if there is none. */
export function seek(cursor: Cursor, pattern: RegExp): RegExpExecArray | null {
  pattern.lastIndex = cursor.at;
  const match = pattern.exec(cursor.text);
  cursor.at = match ? pattern.lastIndex : cursor.text.length;
  return match;
}

const STRUCTURE = anyOf([RAW_QUOTE, /"""|'''|["'()[\]{}<]/], "g");

/**
 * Steps from a bracket to the one that closes it, and gives that text. Strings are passed over whole, so a tag inside
 * one is never taken for markup, even if the call around it turns out to be unreadable.
 */
export function takeBrackets(cursor: Cursor): string {
  const start = cursor.at;
  for (let depth = 0; ;) {
    const mark = seek(cursor, STRUCTURE)?.[0];
    if (mark === undefined) throw cursor.truncated();
    if (mark === "<") {
      cursor.at--;
      throw expected(cursor, "a value or a closing bracket");
    }
    if ("([{".includes(mark)) depth++;
    else if (!")]}".includes(mark)) takeString(cursor, mark);
    else if (--depth === 0) return cursor.text.slice(start, cursor.at);
  }
}

/** With the cursor after an opening quote: steps past the closing quote, and gives what stands between the two. */
export function takeString(cursor: Cursor, quote: string): string {
  const { text, at: start } = cursor;
  const escape = RAW_QUOTE.test(quote) ? undefined : "\\";
  while (cursor.at < text.length && !text.startsWith(quote, cursor.at)) cursor.at += text[cursor.at] === escape ? 2 : 1;
  if (cursor.at >= text.length) throw cursor.truncated();
  cursor.at += quote.length;
  return text.slice(start, cursor.at - quote.length);
}
