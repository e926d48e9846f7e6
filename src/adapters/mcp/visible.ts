/** JSON for a person to read, in which no character is invisible, reorders the text or steers a terminal. */
export function visibleJson(value: unknown, indent?: number): string {
  return visible(JSON.stringify(value, undefined, indent) ?? "null");
}

/** Spells out the characters that a reader could not see. */
export function visible(text: string): string {
  const escaped = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return text.replace(/[\p{Cf}\p{Zl}\p{Zp}\x7f-\x9f]/gu, (character) => character.split("").map(escaped).join(""));
}
