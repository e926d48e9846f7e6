/** JSON for a person to read, in which no character is invisible, reorders the text or steers a terminal. */
export function visibleJson(value: unknown, indent?: number): string {
  const escaped = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return (JSON.stringify(value, undefined, indent) ?? "null").replace(/[\p{Cf}\p{Zl}\p{Zp}\x7f-\x9f]/gu, (character) =>
    character.split("").map(escaped).join(""),
  );
}
