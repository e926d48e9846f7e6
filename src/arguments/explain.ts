import { pointerTo } from "../protocol/json.js";
import type { Issue } from "../protocol/result.js";
import type { StandardIssue } from "../protocol/standard-schema.js";
import { keysOf, pathOf } from "../schema/standard.js";
import { memberAt } from "../schema/subschemas.js";
import { quote } from "./expectation.js";
import { clip } from "./refusal.js";
import type { Finding } from "./verdict.js";

const MOST_ISSUES = 25;

function ancestorsOf(path: string): string[] {
  const ancestors = [];
  for (let end = path.indexOf("/"); end >= 0; end = path.indexOf("/", end + 1)) ancestors.push(path.slice(0, end));
  return ancestors;
}

/** A test of whether a path is one of these, or lies above or below one. */
export function touching(paths: Iterable<string>): (path: string) => boolean {
  const exact = new Set(paths);
  let above: Set<string> | undefined;
  return (path) =>
    exact.has(path) ||
    ancestorsOf(path).some((ancestor) => exact.has(ancestor)) ||
    (above ??= new Set([...exact].flatMap(ancestorsOf))).has(path);
}

export function issueOf({ keys, words }: Finding): Issue {
  return { path: keys.reduce<string>(pointerTo, ""), message: words() };
}

/**
 * Joins what the schema's shape shows to what its validator said. The shape words types, enums, keys and unions the
 * same for every library. The validator adds refinements, and words bounds, where a host may have set a message.
 */
export function explain(
  found: Iterable<Finding>,
  reported: readonly StandardIssue[],
  json: unknown,
  isLibrary: boolean,
): Issue[] {
  const theirs = Array.from(reported.slice(0, 4 * MOST_ISSUES), (issue) => ({ issue, path: pathOf(issue) }));
  const confirmed = touching(theirs.map(({ path }) => path));
  const issues: Issue[] = [];
  for (const finding of found) {
    const path = finding.keys.reduce<string>(pointerTo, "");
    const overruled =
      finding.kind === "bound"
        ? !confirmed(path) || theirs.some((their) => their.path === path && isSpecific(their.issue))
        : finding.kind === "mismatch" && !confirmed(path);
    if (!(isLibrary && overruled) && issues.push(issueOf(finding)) >= MOST_ISSUES) break;
  }
  const covered = new Set(issues.flatMap(({ path }) => [path, ...ancestorsOf(path)]));
  for (const { issue, path } of theirs) {
    if (!covered.has(path))
      issues.push({ path, message: withShortValue(issue.message, memberAt(json, keysOf(issue))) });
  }
  return issues;
}

/** A failed union is reported by Zod as no more than "Invalid input". */
function isSpecific({ message }: StandardIssue): boolean {
  return !/^Invalid (input$|type)/.test(message);
}

/** Libraries quote a value whole, however long it is. */
function withShortValue(message: string, value: unknown): string {
  const text = typeof value === "string" ? value : typeof value === "object" ? JSON.stringify(value) : "";
  if (text.length <= 80) return clip(message, 400);
  const spellings = [JSON.stringify(text), `"${text}"`, text];
  return clip(
    spellings.reduce((shortened, spelling) => shortened.replaceAll(spelling, () => quote(value)), message),
    400,
  );
}
