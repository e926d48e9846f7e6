import { isRecord } from "../../protocol/json.js";
import type { Rewritten } from "../dialect/dialect.js";
import { type Edits, fitOf } from "../dialect/fit.js";
import { memberSpans, parseJson } from "./json-text.js";
import { type Names, renameInside, renameMembers, wrapperKeyOf } from "./rename-parameters.js";

const NO_NAMES: Names = new Map();

/**
 * Undoes a rewrite in what a model sent. Text is edited in place, so every number keeps its digits and a repeated key
 * stays repeated. What is not plain JSON only gets its names back, and is for the pipeline to repair or refuse.
 */
export function restoreArguments(sent: string | object, tool: Rewritten & { strict: boolean }): string | object {
  if (!tool.strict && tool.aliases.size === 0) return sent;
  const value = typeof sent === "string" ? parseJson(sent) : sent;
  const names = new Map([...tool.aliases].map(([name, alias]) => [alias, name]));
  if (!isRecord(value) || wrapperKeyOf(value, tool.schema.properties)) {
    return names.size > 0 ? (renameInside(sent, names, tool.schema.properties) as string | object) : sent;
  }
  const edits = tool.strict ? fitOf(value, tool.draft).edits : undefined;
  if (!edits && !Object.keys(value).some((key) => names.has(key))) return sent;
  if (typeof sent === "string") return editText(sent.trim(), edits, names);
  return renameMembers(editValue(value, edits, NO_NAMES), names);
}

/** Arguments under the parameter names that the provider knows. */
export function aliasArguments(value: Record<string, unknown>, tool: Rewritten | undefined): Record<string, unknown> {
  return tool?.aliases.size ? (editValue(value, undefined, tool.aliases) as Record<string, unknown>) : value;
}

function editValue(value: object, edits: Edits | undefined, names: Names): object {
  const members = Object.entries(value).flatMap(([key, member]): [string, unknown][] => {
    const edit = edits?.get(key);
    return edit === "drop"
      ? []
      : [[names.get(key) ?? key, edit ? editValue(member as object, edit, NO_NAMES) : member]];
  });
  return Array.isArray(value) ? members.map(([, member]) => member) : Object.fromEntries(members);
}

function editText(text: string, edits: Edits | undefined, names: Names): string {
  const spans = memberSpans(text);
  const counts = new Map<string, number>();
  for (const { key } of spans) counts.set(key, (counts.get(key) ?? 0) + 1);
  const isList = text.startsWith("[");
  const members = spans.flatMap(({ key, value }) => {
    const edit = counts.get(key) === 1 ? edits?.get(key) : undefined;
    // A marker that repeats its own key is no marker.
    if (edit === "drop" && (value === "null" || memberSpans(value).length === 1)) return [];
    const edited = edit instanceof Map ? editText(value, edit, NO_NAMES) : value;
    return isList ? edited : `${JSON.stringify(names.get(key) ?? key)}:${edited}`;
  });
  return isList ? `[${members.join(",")}]` : `{${members.join(",")}}`;
}
