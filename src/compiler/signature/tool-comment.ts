import { hintFor } from "../../protocol/check-options.js";
import type { TagOptions } from "../../tool/derived-function.js";
import { closingBrace, type DocComment, splitInlineTags, type Tag } from "../doc-comment.js";
import { detailsOf, type Note, noteOf, textOfTag } from "../schema/notes.js";
import { intendedTag, isConstraintTag, OPTION_TAGS } from "../tag-names.js";

/** One `@param`, with the constraints that follow it. */
export type ParameterNote = { path: string[]; note: Note; tag: Tag };

export type ToolComment = { name: string; description: string; options: TagOptions; parameters: ParameterNote[] };

export type ReportTag = (tag: Tag, sentence: string) => void;

const EFFECTS = ["read", "idempotent", "write"] as const;

export function readToolComment({ summary, tags }: DocComment, report: ReportTag): ToolComment {
  const comment: ToolComment = { name: "", description: "", options: {}, parameters: [] };
  const paragraphs = [summary, textOfTag(tags, "description")];
  const seen = new Set<string>();
  let parameter: ParameterNote | undefined;
  for (const tag of tags) {
    const [firstLine = "", ...laterLines] = tag.text.split("\n");
    const intended = intendedTag(tag.name);
    if (tag.name === "param") {
      comment.parameters.push((parameter = readParameter(tag)));
    } else if (isConstraintTag(tag.name) || tag.name === "default") {
      if (parameter) parameter.note.tags.push(tag);
      else report(tag, `has @${tag.name} outside a @param. Write it as "@param name Text {@${tag.name} ...}".`);
    } else if (tag.name === "tool" || OPTION_TAGS.some((name) => name === tag.name)) {
      if (seen.has(tag.name)) report(tag, `has @${tag.name} twice. Keep one.`);
      seen.add(tag.name);
      readSetting(comment, tag, firstLine.trim(), report);
      paragraphs.push(laterLines.join("\n").trim());
      parameter = undefined;
    } else if (intended) report(tag, `has the unknown tag @${tag.name}. Did you mean @${intended}?`);
  }
  const { prose, tags: strays } = splitInlineTags(paragraphs.filter(Boolean).join("\n\n"));
  for (const { name } of strays) {
    const fix = isConstraintTag(name)
      ? "Move it to a @param."
      : "Write an option without braces, and put other text in backticks.";
    report(tags[0] as Tag, `has {@${name}} in its description. ${fix}`);
  }
  return { ...comment, description: [prose, ...detailsOf(tags)].filter(Boolean).join("\n\n") };
}

function readSetting(comment: ToolComment, tag: Tag, text: string, report: ReportTag): void {
  const refuse = (expected: string): void => report(tag, `has "@${tag.name} ${text}". Follow it with ${expected}.`);
  if (tag.name === "tool") {
    if (/^[\p{L}\p{N}_$][\p{L}\p{N}_$.:/-]*$|^$/u.test(text)) comment.name = text;
    else refuse("one name or nothing, and put the description above it");
  } else if (tag.name === "effect") {
    comment.options.effect = EFFECTS.find((effect) => effect === text);
    if (!comment.options.effect) refuse("read, idempotent or write");
  } else if (tag.name === "timeout") {
    comment.options.timeout = Number(text);
    if (!(Number(text) > 0 && Number.isFinite(Number(text)))) refuse("a number of milliseconds");
  } else if (["", "true", "false"].includes(text)) {
    comment.options[tag.name as "approval" | "returnDirect" | "deferred"] = text !== "false";
  } else refuse("nothing. Anything more goes in the options of tool(fn, options)");
}

/** Reads `name Text`, `{Type} name - Text` and `[name=default] Text`. */
function readParameter(tag: Tag): ParameterNote {
  let text = tag.text.trim();
  if (/^\{(?!@)/.test(text)) text = text.slice(closingBrace(text, 1) + 1).trimStart();
  const [head = "", bracketed, bare] =
    /^(?:\[([^\s=]+?)(?:\s*=.*?)?\](?=\s|$)|([^\s{]*?):?(?=[\s{]|$))\s*(?:[-–—:]\s)?/.exec(text) ?? [];
  const path = (bracketed ?? bare ?? "")
    .replace(/^\.\.\./, "")
    .replaceAll("[]", "")
    .split(".");
  const summary = text.slice(head.length).replace(/(?<=\S)\n[ \t]*(?=[^\s*-])/g, " ");
  return { path, note: noteOf({ summary, tags: [] }), tag };
}

export function nearestHint(name: string, candidates: readonly string[]): string {
  return candidates.length === 0 ? "Remove it." : hintFor(name, candidates);
}
