// Python's literals, written out as JSON text. Nothing is evaluated, a number keeps its digits and a repeated key stays
// repeated, so the toolbox judges these arguments as it does any others.
import { attempt, Cursor, Unreadable } from "../../arguments/cursor.js";
import { anyOf, NAME, RAW_QUOTE, withoutEscapes } from "./markup.js";
import { demand, expected, skip, takeString } from "./reading.js";

const DEEPEST = 256;
const NUMBER = /-?(?:(?:0|[1-9][\d_]*)(?:\.\d+)?|\.\d+)(?:[eE][+-]?\d+)?/y;
const WORD = /(?:True|False|None|true|false|null)\b/y;
const QUOTE = /r?(?:"""|'''|"|')/y;
const AT_RAW_QUOTE = anyOf([RAW_QUOTE], "y");
const ESCAPE = /\\(?:x[\da-fA-F]{2}|u[\da-fA-F]{4}|U00(?:0[\da-fA-F]|10)[\da-fA-F]{4}|[^])/g;
const ESCAPED: Record<string, string> = { n: "\n", r: "\r", t: "\t", b: "\b", f: "\f", "\\": "\\", "\n": "" };

/** The arguments of a call, from `(` to `)`: named values, or one dictionary of them. */
export function pythonArguments(text: string): string {
  const cursor = new Cursor(text, DEEPEST);
  if (cursor.take(/\(\s*(?:\*\*)?(?=\{)/y)) {
    const dictionary = readValue(cursor, 0);
    demand(cursor, /(?:,\s*)?\)/y, '")"');
    return dictionary;
  }
  cursor.at++;
  const members = readMembers(cursor, ")", () => {
    const name = demand(cursor, NAME, "name=value");
    demand(cursor, /=/y, "name=value");
    return `${JSON.stringify(withoutEscapes(name))}:${readValue(cursor, 1)}`;
  });
  return `{${members}}`;
}

/** The JSON for text that is one literal and nothing more. */
export function pythonLiteral(text: string): string | undefined {
  const cursor = new Cursor(text, DEEPEST);
  const json = attempt(() => readValue(cursor, 0));
  return typeof json === "string" && cursor.peek() === "" ? json : undefined;
}

function readValue(cursor: Cursor, depth: number): string {
  if (depth > cursor.deepest) throw new Unreadable("depth", "", "it is nested too deeply");
  const item = (): string => readValue(cursor, depth + 1);
  if (skip(cursor, /\[/y)) return `[${readMembers(cursor, "]", item)}]`;
  if (cursor.take(/\{/y)) return `{${readMembers(cursor, "}", () => `${readKey(cursor)}:${item()}`)}}`;
  if (cursor.take(/\(/y)) return readTuple(cursor, item);
  const word = cursor.take(WORD);
  if (word) return word === "None" ? "null" : word.toLowerCase();
  const number = cursor.take(NUMBER);
  if (number) return number.replaceAll("_", "").replace(/(?<!\d)\./, "0.");
  return readString(cursor);
}

function readMembers(cursor: Cursor, close: string, read: () => string): string {
  let members = "";
  while (cursor.peek() !== close) {
    members += (members && ",") + read();
    if (cursor.peek() !== close) demand(cursor, /,/y, `"," or "${close}" after a literal value`);
  }
  cursor.at++;
  return members;
}

/** It takes a comma to make a tuple: `(1)` is a number. */
function readTuple(cursor: Cursor, item: () => string): string {
  if (skip(cursor, /\)/y)) return "[]";
  const first = item();
  if (skip(cursor, /\)/y)) return first;
  demand(cursor, /,/y, '"," or ")" after a literal value');
  const rest = readMembers(cursor, ")", item);
  return `[${first}${rest && ","}${rest}]`;
}

/** A key may lack its quotes, as in JavaScript. */
function readKey(cursor: Cursor): string {
  const bare = cursor.take(/[\p{L}\p{N}_$-]{1,200}(?=\s*:)/uy);
  const key = bare === undefined ? readString(cursor) : JSON.stringify(bare);
  demand(cursor, /:/y, '":"');
  return key;
}

function readString(cursor: Cursor): string {
  const raw = cursor.take(AT_RAW_QUOTE);
  if (raw) return JSON.stringify(takeString(cursor, raw));
  const opening = cursor.take(QUOTE);
  if (!opening) throw expected(cursor, "a literal value");
  const written = takeString(cursor, opening.replace("r", ""));
  return JSON.stringify(opening.startsWith("r") ? written : unescaped(written));
}

function unescaped(written: string): string {
  const doubt = (): Unreadable =>
    new Unreadable("ambiguous", "", "a backslash has more than one reading; write each literal one as \\\\");
  let [decoded, kept] = [false, false];
  const text = written.replace(ESCAPE, (escape) => {
    const letter = escape.charAt(1);
    if (letter === '"' || letter === "'") return letter;
    const meaning = escape.length > 2 ? String.fromCodePoint(Number.parseInt(escape.slice(2), 16)) : ESCAPED[letter];
    // Python, JSON and Markdown each read these escapes differently.
    if (meaning === undefined && /[avxuUN0-7/_]/.test(letter)) throw doubt();
    if (meaning === undefined) kept = true;
    else decoded = true;
    return meaning ?? escape;
  });
  // Beside a backslash that is plainly literal, as in "C:\docs\new", `\n` may be the start of a name.
  if (decoded && kept) throw doubt();
  return text;
}
