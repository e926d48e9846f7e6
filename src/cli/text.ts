import { inspect, styleText } from "node:util";

// Control characters but tab and line feed, and the marks that reorder a line.
const OBEYED = /[^\P{Cc}\t\n]|[\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

function escaped(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/** Text from a model, a tool or a file, with what a terminal would obey spelled out. */
export function printable(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(OBEYED, escaped);
}

/** The same on one line, for a name or an id, which must not pass for a line of ours. */
export function printableLine(text: string): string {
  return printable(text).replaceAll("\n", "\\n");
}

// oxlint-disable-next-line no-control-regex
const COLOUR = /(\x1b\[(?:[0-4]|2[2-4]|3[1-79]|9[0-7])m)/;

/** The same for a log, which keeps its colours. */
export function printableLog(text: string): string {
  return text
    .split(COLOUR)
    .map((piece, index) => (index % 2 === 1 ? piece : printable(piece)))
    .join("");
}

export function indent(text: string, margin = "  "): string {
  return text.replace(/^(?=.)/gm, margin);
}

export function shorten(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1).toWellFormed()}…` : text;
}

export function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}

/** A command line to paste into a shell. */
export function commandLine(words: readonly string[]): string {
  const quoted = words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`));
  return printableLine(quoted.join(" "));
}

export function messageOf(thrown: unknown): string {
  if (thrown instanceof Error) return thrown.message || thrown.name;
  return typeof thrown === "string" ? thrown : inspect(thrown);
}

export type Style = "bold" | "dim" | "red" | "green" | "yellow" | "cyan";

/** Colour for standard output, if that is a terminal which wants it. */
export function paint(style: Style, text: string): string {
  return styleText(style, text, { stream: process.stdout });
}

/** The same for standard error. */
export function paintNote(style: Style, text: string): string {
  return styleText(style, text, { stream: process.stderr });
}
