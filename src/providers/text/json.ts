import { Unreadable } from "../../arguments/cursor.js";
import { WRAPPER_KEYS } from "../../arguments/wrapper-keys.js";
import { memberSpans, unquote } from "../wire/json-text.js";
import { withoutEscapes } from "./markup.js";
import type { Offered, Written } from "./reading.js";

export const NAME_KEYS: readonly string[] = ["name", "function", "tool", "tool_name", "function_name", "action"];
export const ARGUMENT_KEYS: readonly string[] = [...WRAPPER_KEYS, "tool_input", "action_input"];

const ENVELOPE_KEYS = ["tool_calls", "tool_call", "function_call", "function"];
const MOST_ENVELOPES = 3;

/** The calls in a JSON object, or a Python dictionary. Their arguments stay as they were written. */
export function jsonCalls(object: string, offered: Offered, envelopes = 0): Written[] {
  const members = object.startsWith("{") && object.endsWith("}") ? memberSpans(object) : [];
  for (const member of members) member.key = withoutEscapes(member.key);
  const name = members.find(({ key, value }) => NAME_KEYS.includes(key) && /^["']/.test(value));
  // Any other member could be an argument, and must not be lost. An id is dropped only if something else remains.
  const rest = members.filter((member) => member !== name && !isTypeLabel(member));
  const [content, ...others] = rest.length > 1 ? rest.filter(({ key }) => !/^((tool_)?call_)?id$/.test(key)) : rest;

  if (name && rest.length === 0 && !/:\s*\}$/.test(object)) return [{ name: unquote(name.value), arguments: "" }];
  if (content && others.length === 0) {
    const { key, value } = content;
    if (name && ARGUMENT_KEYS.includes(key)) return [{ name: unquote(name.value), arguments: value }];
    if (members.length === 1 && offered.find(key) && value.startsWith("{")) return [{ name: key, arguments: value }];
    if (!name && ENVELOPE_KEYS.includes(key) && envelopes < MOST_ENVELOPES) {
      const inner = value.startsWith("[") ? memberSpans(value).map((item) => item.value) : [value];
      return inner.flatMap((each) => jsonCalls(each, offered, envelopes + 1));
    }
  }
  throw new Unreadable("syntax", "", 'expected an object with "name", "arguments" and no other key');
}

function isTypeLabel({ key, value }: { key: string; value: string }): boolean {
  return key === "type" && /^(function|function_call|tool_call|tool_use)$/.test(unquote(value));
}
