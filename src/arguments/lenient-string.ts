import type { Cursor } from "./cursor.js";

const LETTER_ESCAPES: Record<string, string> = { b: "\b", f: "\f", n: "\n", r: "\r", t: "\t" };
const JSON_CODE = /u[\da-fA-F]{4}/y;
const PYTHON_CODE = /x[\da-fA-F]{2}|U00(0[\da-fA-F]|10)[\da-fA-F]{4}/y;
const OTHER_PYTHON_ESCAPE = /[avxUN0-7\n]/;

/** Reads a string in double quotes or Python's single quotes, with the cursor on its opening quote. */
export function readString(cursor: Cursor): string {
  const { text } = cursor;
  const quote = text.charAt(cursor.at);
  if (quote === "'") cursor.note("python_syntax");
  let value = "";
  let start = ++cursor.at;
  let decodedEscape = false;
  let keptBackslash = false;
  let doubt: string | undefined;
  for (let next; (next = text.charAt(cursor.at)) !== quote;) {
    if (next === "") throw cursor.truncated();
    if (next < " ") {
      if (!"\n\r\t".includes(next)) throw cursor.unexpected("an escape in place of a control character");
      cursor.note("raw_whitespace");
    }
    cursor.at++;
    if (next !== "\\") continue;
    const before = text.slice(start, cursor.at - 1);
    const letter = text.charAt(cursor.at);
    const decoded = readEscape(cursor, quote);
    if (decoded === undefined) {
      keptBackslash = true;
      if (letter === "'") doubt = "\\' may be an apostrophe, or a backslash and an apostrophe; write ' or \\\\'";
      if (OTHER_PYTHON_ESCAPE.test(letter)) cursor.pythonEscapeAt ??= cursor.path;
      continue;
    }
    decodedEscape ||= !`"'/`.includes(letter);
    value += before + decoded;
    start = cursor.at;
  }
  // Beside a backslash that is plainly literal, `\n` may be the start of a folder's name and `\\` of a server's.
  if (keptBackslash && decodedEscape)
    doubt = "some backslashes are JSON escapes and some are not; write each literal one as \\\\";
  if (doubt) throw cursor.ambiguous(doubt);
  if (keptBackslash) cursor.note("literal_backslash");
  return value + text.slice(start, cursor.at++);
}

/** With the cursor after a backslash: steps over an escape and gives its meaning, or stays and gives undefined. */
function readEscape(cursor: Cursor, quote: string): string | undefined {
  const letter = cursor.text.charAt(cursor.at);
  const simple =
    letter === quote || letter === '"' || letter === "\\" || (letter === "/" && quote === '"')
      ? letter
      : LETTER_ESCAPES[letter];
  if (simple) {
    cursor.at++;
    return simple;
  }
  const code = cursor.take(JSON_CODE) ?? (quote === "'" ? cursor.take(PYTHON_CODE) : undefined);
  return code && String.fromCodePoint(Number.parseInt(code.slice(1), 16));
}
