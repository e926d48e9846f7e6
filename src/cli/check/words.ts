import { stemmer } from "stemmer";
import { SYNONYMS, termsOf } from "../../core.js";
import { shorten } from "../text.js";

const FILLER = new Set(
  `tool function method helper utility handler endpoint api use useful used call thing stuff something anything
  everything various misc etc generic general simple basic handle perform work needed given specified provided
  description parameter param argument arg here goes todo tbd fixme xxx placeholder lorem ipsum foo none n`
    .split(/\s+/)
    .map((word) => stemmer(word)),
);

/** Finding the words of a script without spaces takes quadratic time, so only this many characters are read. */
export const MOST_READ = 2000;

/** The words of a text that say something, in order, with one stem for each group of synonyms. */
export function meaningOf(text: string): string[] {
  return termsOf(text.slice(0, MOST_READ), false)
    .words.filter((stem) => !FILLER.has(stem))
    .map((stem) => (SYNONYMS.get(stem) ?? []).reduce((first, other) => (other < first ? other : first), stem));
}

/** A name in lower case, with spaces between its words. */
export function spaced(name: string): string {
  return name
    .replace(/([a-z\d])(?=[A-Z])|([A-Z])(?=[A-Z][a-z]{2})/g, "$1$2 ")
    .replace(/[^\p{L}\p{N}]+/gu, " ")
    .trim()
    .toLowerCase();
}

/** Spells out the characters that take no room. */
export function revealed(text: string): string {
  return text.replace(/[\p{Cf}\p{Default_Ignorable_Code_Point}]/gu, (character) =>
    character.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`),
  );
}

/** A tool's own text or value inside a message. */
export function quote(value: unknown): string {
  const text = typeof value === "string" ? JSON.stringify(shorten(value, 80)) : shorten(JSON.stringify(value), 80);
  return revealed(text);
}

export function listOf(items: readonly string[]): string {
  return items.length < 2 ? items.join("") : `${items.slice(0, -1).join(", ")} and ${items.at(-1)}`;
}
