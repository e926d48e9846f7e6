import { ToolError } from "../../protocol/errors.js";
import { isRecord } from "../../protocol/json.js";
import type { Style } from "./endpoint.js";

/** A name and a value, each already escaped. */
export type Pair = readonly [name: string, value: string];
type Escape = (text: string) => string;

const DELIMITERS = new Map([
  ["spaceDelimited", " "],
  ["pipeDelimited", "|"],
  ["tabDelimited", "\t"],
]);

export const verbatim: Escape = (text) => text;

export function percentEncode(text: string): string {
  if (!text.isWellFormed()) throw new ToolError("A value holds half of a Unicode character. Send the whole one.");
  return encodeURIComponent(text);
}

/** For `allowReserved`. What would end the value, such as `&` or `#`, is still escaped. */
function keepReserved(text: string): string {
  return percentEncode(text).replaceAll(/%(2F|3A|3F|40|24|2C)/g, decodeURIComponent);
}

/** No style says how to write an object inside a list, so there it is JSON. */
export function textOfValue(value: unknown): string {
  if (value == null) return "";
  return typeof value === "object" ? JSON.stringify(value) : String(value as string);
}

/** The members of a list or object, or a lone value, as text. An object's are `key=value` if exploded. */
function membersOf(value: unknown, explode: boolean, escape: Escape): string[] {
  if (!isRecord(value)) return (Array.isArray(value) ? value : [value]).map((item) => escape(textOfValue(item)));
  const entries = Object.entries(value).map(([key, member]) => [escape(key), escape(textOfValue(member))]);
  return explode ? entries.map((entry) => entry.join("=")) : entries.flat();
}

/** A value in a path or a header. */
export function textInStyle(name: string, value: unknown, { style, explode }: Style, escape: Escape): string {
  if (style === "json") return escape(JSON.stringify(value));
  const members = membersOf(value, explode, escape);
  if (style === "simple") return members.join(",");
  if (style === "label") return `.${members.join(explode ? "." : ",")}`;
  if (explode && isRecord(value)) return `;${members.join(";")}`;
  return (explode ? members : [members.join(",")]).map((member) => `;${escape(name)}=${member}`).join("");
}

/** A value in a query, a cookie or a form. */
export function pairsInStyle(name: string, value: unknown, how: Style, escape: Escape = percentEncode): Pair[] {
  const { style, explode } = how;
  const escapeValue = how.allowReserved && escape === percentEncode ? keepReserved : escape;
  if (style === "json") return [[escape(name), escape(JSON.stringify(value))]];
  if (style === "deepObject") return bracketed(name, value).map(([key, text]) => [escape(key), escapeValue(text)]);
  if (explode && isRecord(value))
    return Object.entries(value).flatMap(([key, member]) =>
      membersOf([member].flat(), true, escapeValue).map((text): Pair => [escape(key), text]),
    );
  if (explode) return membersOf(value, true, escapeValue).map((text) => [escape(name), text]);

  const delimiter = DELIMITERS.get(style);
  // These delimiters are escaped too, so the server could not tell one from a member's own character.
  if (delimiter && typeof value === "object" && membersOf(value, false, verbatim).some((m) => m.includes(delimiter)))
    throw new ToolError(`No member of "${name}" can hold ${JSON.stringify(delimiter)}, which separates them.`);
  const members = membersOf(value, false, typeof value === "object" ? escape : escapeValue);
  return members.length === 0 ? [] : [[escape(name), members.join(delimiter ? escape(delimiter) : ",")]];
}

/** `items[0][price]=5`, to any depth, as Stripe, Rails and PHP read it. */
function bracketed(name: string, value: unknown): Pair[] {
  if (typeof value !== "object" || value === null) return [[name, textOfValue(value)]];
  return Object.entries(value).flatMap(([key, member]) => {
    if (/[[\]]/.test(key)) throw new ToolError(`A key in "${name}" holds a square bracket, which cannot be sent.`);
    return bracketed(`${name}[${key}]`, member);
  });
}

export function joinPairs(pairs: readonly Pair[], separator = "&"): string {
  return pairs.map((pair) => pair.join("=")).join(separator);
}

/** The name that a server may take this one for: many ignore case, and read `org[x]` as part of `org`. */
export function rootOf(name: string): string {
  return name
    .replace(/(?<=.)(\[|%5B).*/is, "")
    .trim()
    .toLowerCase();
}
