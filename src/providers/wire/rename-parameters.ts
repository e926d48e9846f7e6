import { WRAPPER_KEYS } from "../../arguments/wrapper-keys.js";
import { canonicalJson } from "../../protocol/canonical-json.js";
import { isRecord } from "../../protocol/json.js";
import { endOfString, unquote } from "./json-text.js";

export type Names = ReadonlyMap<string, string>;

// The pipeline takes off no more wrappings than this.
const MOST_WRAPPINGS = 20;

function wraps(key: string, declared: object): boolean {
  return WRAPPER_KEYS.includes(key) && !Object.hasOwn(declared, key);
}

export function wrapperKeyOf(value: object, declared: object): string | undefined {
  const [key = "", other] = Object.keys(value);
  return other === undefined && wraps(key, declared) ? key : undefined;
}

/** An object cannot hold two values for a parameter that came under both its names. Text can, and is then refused. */
export function renameMembers(value: object, names: Names): object | string {
  const members = Object.entries(value).map(([key, member]): [string, unknown] => [names.get(key) ?? key, member]);
  const renamed = Object.fromEntries(members);
  const clash = members.some(
    ([key, one]) => one !== renamed[key] && canonicalJson(one) !== canonicalJson(renamed[key]),
  );
  return clash ? `{${members.map((pair) => pair.map((each) => JSON.stringify(each)).join(":")).join(",")}}` : renamed;
}

/**
 * Renames the parameters in arguments that the pipeline may yet repair: lenient, fenced, wrapped or encoded twice.
 * Under an open schema, an alias that was left in would pass as an unknown key, and its parameter would be missing.
 */
export function renameInside(sent: unknown, names: Names, declared: object, depth: number = 0): unknown {
  if (depth > MOST_WRAPPINGS) return sent;
  const inside = (inner: unknown): unknown => renameInside(inner, names, declared, depth + 1);
  if (typeof sent === "string") return renameInText(sent, names, declared, inside as (text: string) => string);
  if (!isRecord(sent)) return sent;
  const key = wrapperKeyOf(sent, declared);
  return key ? { [key]: inside(sent[key]) } : renameMembers(sent, names);
}

function renameInText(text: string, names: Names, declared: object, inside: (text: string) => string): string {
  const marks = /["'{}[\]]/g;
  const colon = /\s*:/y;
  // For each open bracket, whether it holds the parameters.
  const open: boolean[] = [];
  let argumentsFollow = true;
  let [renamed, from] = ["", 0];
  for (let mark = marks.exec(text); mark; mark = marks.exec(text)) {
    if ("{}[]".includes(mark[0])) {
      if ("{[".includes(mark[0])) open.push(mark[0] === "{" && argumentsFollow);
      else open.pop();
      argumentsFollow = open.length === 0;
      continue;
    }
    const end = (colon.lastIndex = marks.lastIndex = endOfString(text, mark.index));
    const literal = text.slice(mark.index, end);
    const content = unquote(literal);
    const isParameter = open.at(-1) === true && colon.test(text);
    // A string is written anew only if it was read exactly.
    const isExact = content !== literal && (mark[0] === '"' || !content.includes("\\"));
    let next = content;
    if (isParameter) next = names.get(content) ?? content;
    else if (argumentsFollow && isExact) next = inside(content);
    if (next !== content) [renamed, from] = [renamed + text.slice(from, mark.index) + JSON.stringify(next), end];
    argumentsFollow = isParameter && wraps(content, declared);
  }
  return renamed + text.slice(from);
}
