import type { Node } from "typescript/ast";
import { isKnownTag } from "./tag-names.js";

export type Tag = {
  name: string;
  text: string;
  /** Where the tag starts in its file. */
  position: number;
};

export type DocComment = { summary: string; tags: Tag[] };

export const NO_COMMENT: DocComment = { summary: "", tags: [] };

const COMMENT = /\/\/.*|\/\*[\s\S]*?\*\//g;
const LINE_END = /[\r\n]/;
const AFTER_LINE_END = /(?<=\n|\r(?!\n))/;
const MARGIN = /^[ \t]*\*(?!\/) ?/;
const CODE_OR_TAG = /`[^`]*`|(?<=^|\s)@([A-Za-z][\w-]*)(?=[\s:]|$)/g;
const LEADS_INTO_NOUN = /\b(an?|the|no|not|any|each|every|its|these|those|of|by|with|without|for|as|use|add|see)\s+$/i;

/** The doc comment before a node. TypeScript's own reading drops those in one-line types and cuts text at any `@`. */
export function docCommentOf(node: Node): DocComment {
  const source = node.getSourceFile().text;
  const trivia = source.slice(node.pos, node.getStart());
  const comment = [...trivia.matchAll(COMMENT)].findLast(([text]) => text.startsWith("/**") && text !== "/**/");
  if (!comment) return NO_COMMENT;
  const endsPreviousLine =
    node.pos > 0 &&
    !"{([".includes(source.charAt(node.pos - 1)) &&
    !LINE_END.test(trivia.slice(0, comment.index + comment[0].length)) &&
    LINE_END.test(trivia);
  return endsPreviousLine ? NO_COMMENT : parse(comment[0].slice(3, -2), node.pos + comment.index + 3);
}

function parse(body: string, start: number): DocComment {
  const summary = { text: "" };
  const tags: Tag[] = [];
  let position = start;
  let inFence = false;
  for (const [index, written] of body.split(AFTER_LINE_END).entries()) {
    const line = (index > 0 && MARGIN.test(written) ? written.replace(MARGIN, "") : written.trimStart()).trimEnd();
    if (/^\s*```[^`]*$/.test(line)) inFence = !inFence;
    let taken = 0;
    for (const { 0: match, 1: name, index: at } of inFence ? [] : line.matchAll(CODE_OR_TAG)) {
      if (name === undefined || !startsTag(name, line.slice(taken, at), taken > 0)) continue;
      (tags.at(-1) ?? summary).text += line.slice(taken, at);
      tags.push({ name, text: "", position });
      taken = at + match.length;
    }
    (tags.at(-1) ?? summary).text += `${line.slice(taken)}\n`;
    position += written.length;
  }
  return { summary: summary.text.trim(), tags };
}

/** Within a line, "@alice" and "the @tool tag" are prose. */
function startsTag(name: string, before: string, followsTag: boolean): boolean {
  if (!followsTag && before.trim() === "") return true;
  return isKnownTag(name) && (followsTag || name !== "tool" || !LEADS_INTO_NOUN.test(before));
}

/** Takes `{@name value}` out of a text, leaving the words of a link. Braces in a value may nest or be escaped. */
export function splitInlineTags(text: string): { prose: string; tags: Tag[] } {
  const tags: Tag[] = [];
  const opening = /`[^`]*`|\{@([A-Za-z][\w-]*)/g;
  let prose = "";
  let taken = 0;
  for (let match = opening.exec(text); match; match = opening.exec(text)) {
    const name = match[1];
    if (name === undefined) continue;
    const end = closingBrace(text, opening.lastIndex);
    const value = text.slice(opening.lastIndex, end).trim();
    prose += text.slice(taken, match.index);
    if (name.startsWith("link")) prose += value.replace(/^[^\s|]+[\s|]+/, "");
    else if (name === "code") prose += value;
    else {
      tags.push({ name, text: value, position: 0 });
      prose = prose.trimEnd();
    }
    taken = opening.lastIndex = end + 1;
  }
  return { prose: (prose + text.slice(taken)).trim(), tags };
}

export function closingBrace(text: string, from: number): number {
  let depth = 1;
  for (let index = from; index < text.length; index++) {
    if (text[index] === "\\") index++;
    else if (text[index] === "{") depth++;
    else if (text[index] === "}" && --depth === 0) return index;
  }
  return text.length;
}
