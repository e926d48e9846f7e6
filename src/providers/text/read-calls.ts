import type { ToolCall } from "../../protocol/call.js";
import { endOfString, memberSpans, unquote } from "../wire/json-text.js";
import { standInId } from "../wire/wire.js";

export const OPEN = "<tool_call>";
export const CLOSE = "</tool_call>";

export type ReadText = {
  /** The words around the calls. */
  text: string;
  calls: ToolCall[];
  /** What the model wrote, up to any result that it made up. */
  written: string;
};

/** Finds the calls in a reply. A tag inside reasoning or inline code is only talk about a call. */
export function readCalls(reply: string): ReadText {
  const marks = /<think>[^]*?(?:<\/think>|$)|(?<!`)`[^`\n]+`|<tool_call>|<tool_result\b/g;
  const calls: ToolCall[] = [];
  let text = "";
  let from = 0;
  let end = reply.length;
  // Some templates open the reasoning in the prompt, so that only its end is in the reply.
  marks.lastIndex = reply.includes("<think>") ? 0 : reply.search(/^<\/think>$/m) + 1;
  for (let mark = marks.exec(reply); mark; mark = marks.exec(reply)) {
    if (mark[0] === "<tool_result" && calls.length > 0) {
      // Whatever follows rests on a result that no tool gave.
      end = mark.index;
      break;
    }
    if (mark[0] !== OPEN) continue;
    const block = blockAt(reply, marks.lastIndex);
    for (const body of bodiesIn(block.body)) {
      calls.push({ ...callIn(body), id: standInId(calls.length), ...(block.cutOff && { truncated: true }) });
    }
    text += reply.slice(from, mark.index);
    from = marks.lastIndex = block.end;
  }
  text += reply.slice(from, end);
  return { text: calls.length > 0 ? text.trimEnd() : text, calls, written: reply.slice(0, end) };
}

/** A closing tag inside a string does not close the block. A model may stop without one, once its object is whole. */
function blockAt(reply: string, start: number): { body: string; end: number; cutOff: boolean } {
  let depth = 0;
  let whole = false;
  for (let at = start; at < reply.length; at++) {
    const character = reply[at];
    if (depth > 0 && (character === '"' || character === "'")) at = endOfString(reply, at) - 1;
    else if (character === "{" || character === "[") depth++;
    else if (character === "}" || character === "]") whole = --depth === 0;
    else if (character === "<" && (reply.startsWith(CLOSE, at) || reply.startsWith(OPEN, at))) {
      return {
        body: reply.slice(start, at),
        end: reply.startsWith(CLOSE, at) ? at + CLOSE.length : at,
        cutOff: depth > 0,
      };
    }
  }
  return { body: reply.slice(start), end: reply.length, cutOff: depth > 0 || !whole };
}

/** Some models are trained to write a list of calls in one block. */
function bodiesIn(block: string): string[] {
  const body = block
    .trim()
    .replace(/^```\w*([^]*)```$/, "$1")
    .trim();
  const listed = body.startsWith("[") && body.endsWith("]") ? memberSpans(body).map(({ value }) => value) : [];
  return listed.length > 0 ? listed : [body];
}

/** The arguments stay as they were written. Text that cannot be read names no tool, so it is answered with an error. */
function callIn(body: string): Pick<ToolCall, "name" | "arguments"> {
  // The comma makes whatever follows the object count as one more member.
  const members = body.startsWith("{") ? memberSpans(`${body},`) : [];
  const [name, ...otherNames] = members.filter(({ key }) => key === "name");
  if (!name || otherNames.length > 0) return { name: "", arguments: body };
  const [given, ...others] = members.filter((member) => member !== name);
  const alone = others.length === 0 && body.endsWith("}") && (!given || /^(arguments|parameters)$/.test(given.key));
  // Anything beside the two members could be an argument, and must not be lost: the whole text is refused.
  return { name: unquote(name.value), arguments: alone ? (given?.value ?? "") : `<malformed call>${body}` };
}
