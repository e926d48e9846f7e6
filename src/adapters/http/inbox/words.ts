// What draws nothing, passes for a space, or reorders a line. Also a bracket that would pass for one of our marks.
const INVISIBLE = /(?![ \t\n])[\p{Cc}\p{Cf}\p{Cs}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]|⟨(?=U\+)/gu;
const MARK = /⟨U\+((?:10|[0-9A-F])?[0-9A-F]{4})⟩/g;

/** The text with each invisible character as a mark, such as ⟨U+200B⟩. */
export function spelledOut(text: string): string {
  const codeOf = (character: string): string => Number(character.codePointAt(0)).toString(16).toUpperCase();
  return text.replace(INVISIBLE, (character) => `⟨U+${codeOf(character).padStart(4, "0")}⟩`);
}

/** The reverse, so that an edit keeps the characters whose marks the reviewer left in. */
export function withoutMarks(text: string): string {
  return text.replace(MARK, (_mark, code: string) => String.fromCodePoint(parseInt(code, 16)));
}

/** A name such as `orderId` or `order_id` as "Order id". */
export function titleOf(name: string): string {
  if (!/^[a-z]+([A-Z_][a-z0-9]+)*$/.test(name)) return spelledOut(name) || '""';
  const words = name.replace(/_|(?=[A-Z])/g, " ").toLowerCase();
  return words.charAt(0).toUpperCase() + words.slice(1);
}

const MINUTE = 60_000;
const UNITS = [
  ["day", 24 * 60 * MINUTE],
  ["hour", 60 * MINUTE],
  ["minute", MINUTE],
] as const;
const RELATIVE = new Intl.RelativeTimeFormat("en");

/** Such as "5 minutes ago" or "in 2 days". */
export function fromNow(time: number): string {
  const ahead = time - Date.now();
  const [unit, length] = UNITS.find(([, each]) => Math.abs(ahead) >= each) ?? [];
  if (unit) return RELATIVE.format(Math.round(ahead / length), unit);
  return ahead > 0 ? "within a minute" : "just now";
}
