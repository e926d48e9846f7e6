import type { Reading } from "../protocol/arguments.js";
import type { Issue } from "../protocol/result.js";

export type Refusal = Extract<Reading, { ok: false }>;

const LISTED_ISSUES = 20;
const LISTED_CHARACTERS = 3400;

/** At most `length` characters, never ending in half of a surrogate pair. */
export function clip(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, "")}…` : text;
}

/** Tells the model of as many faults as fit in a short message. `more` says that `found` is not all of them. */
export function refusal(found: readonly Issue[], more = false): Refusal {
  const issues: Issue[] = [];
  let lines = "";
  for (const { path, message } of found.slice(0, LISTED_ISSUES)) {
    const issue = { path: clip(path, 1000), message: clip(message, 1000) };
    // A key may hold line breaks, which must not start a line of their own.
    const line = `\n- ${JSON.stringify(clip(path, 200)).slice(1, -1) || "arguments"}: ${issue.message}`;
    if (lines.length + line.length > LISTED_CHARACTERS) break;
    lines += line;
    issues.push(issue);
  }
  if (more || issues.length < found.length) lines += "\nMore faults are not listed.";
  const message = `The arguments are invalid, so the tool did not run. Correct them and call it again.${lines}`;
  return { ok: false, code: "invalid_arguments", message, issues };
}

export function refusalAt(path: string, message: string): Refusal {
  return refusal([{ path, message }]);
}
