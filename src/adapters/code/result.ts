// What the model is told when a script has ended.
import type { Failure } from "./messages.js";

/** The artifact of `run_code`: what the script returned, as JSON holds it, and the lines that it logged. */
export type ScriptResult = { value: unknown; logs: string[] };

const LONG_VALUE_CHARS = 2000;
const SHOWN_LOG_CHARS = 2000;
const SHOWN_LINE_CHARS = 200;

/** `calls` is how many the script made. */
export function describeResult({ value, logs }: ScriptResult, calls: number): string {
  // Such a script is often a function that nothing called, and the model must not think that its writes were made.
  if (value === undefined && calls + logs.length === 0)
    return "The script called no tool and returned nothing. Write the body of a function, and end it with `return`.";
  const returned =
    value === undefined ? "The script returned nothing." : typeof value === "string" ? value : JSON.stringify(value);
  if (logs.length === 0) return returned.toWellFormed();
  const logged = `Logs:\n${logs.join("\n")}`;
  // A long result is cut from its end, and the logs may warn of a failed write.
  const text = returned.length > LONG_VALUE_CHARS ? `${logged}\n\nValue:\n${returned}` : `${returned}\n\n${logged}`;
  return text.toWellFormed();
}

export function describeFailure({ reason, line, kind }: Failure, code: string, logs: readonly string[]): string {
  const lines = code.split("\n");
  // An unclosed bracket is noticed only after the last line.
  const number = line && Math.min(line, lines.length);
  const where = number ? ` ${kind === "time" ? "at or after" : "at"} line ${number}` : "";
  const logged = logs.join("\n");
  return [
    kind === "syntax"
      ? `The script has a syntax error${where}, so nothing ran. ${reason}`
      : `The script failed${where}. ${reason}`,
    number && kind !== "time" && `Line ${number}: ${lines[number - 1]?.trim().slice(0, SHOWN_LINE_CHARS)}`,
    logged && `${logged.length > SHOWN_LOG_CHARS ? "The end of its logs" : "Logs"}:\n${logged.slice(-SHOWN_LOG_CHARS)}`,
  ]
    .filter(Boolean)
    .join("\n")
    .toWellFormed();
}
