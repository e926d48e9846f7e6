import { print } from "../output.js";
import { count, paint, printableLine, shorten } from "../text.js";
import type { Finding } from "./finding.js";
import { revealed } from "./words.js";

export type Report = {
  findings: Finding[];
  errors: number;
  warnings: number;
  /** Estimates. `total` leaves out deferred tools, which a request does not carry. */
  tokens: { total: number; tools: { tool: string; tokens: number; deferred: boolean }[] };
};

const MOST_ROWS = 20;

function shown(text: string, length = 600): string {
  return revealed(printableLine(shorten(text, length)));
}

export function printFindings(findings: readonly Finding[]): void {
  for (const [index, { rule, severity, tool, path, message, fix }] of findings.entries()) {
    if (tool !== findings[index - 1]?.tool) print(paint("bold", shown(tool, 200) || "All tools"));
    const label = paint(severity === "error" ? "red" : "yellow", severity);
    print(`  ${label} ${paint("dim", rule)}${path && ` at ${shown(path)}`}`);
    print(`    ${shown(message)}\n    ${paint("cyan", "Fix:")} ${shown(fix)}`);
    if (tool !== findings[index + 1]?.tool) print();
  }
}

export function printTokens({ total, tools }: Report["tokens"], everyTool: boolean): void {
  if (tools.length === 0) return;
  const largest = tools.toSorted((one, other) => other.tokens - one.tokens).slice(0, everyTool ? undefined : MOST_ROWS);
  const figure = (tokens: number): string => tokens.toLocaleString("en").padStart(9);
  print(paint("bold", "Estimated tokens"));
  for (const { tool, tokens, deferred } of largest) {
    print(`${figure(tokens)}  ${shown(tool, 200)}${deferred ? paint("dim", " (deferred, not in the total)") : ""}`);
  }
  const others = tools.length - largest.length;
  if (others > 0) print(paint("dim", `${"…".padStart(9)}  ${count(others, "smaller tool")}; --tokens lists all`));
  print(`${figure(total)}  in all\n`);
}

export function printSummary({ errors, warnings, tokens }: Report, isLoaded: boolean): void {
  const found = errors + warnings > 0 ? `${count(errors, "error")}, ${count(warnings, "warning")}` : "No findings";
  const scope = isLoaded ? ` in ${count(tokens.tools.length, "tool")}.` : ". Check again once the module loads.";
  print(paint(errors > 0 ? "red" : warnings > 0 ? "yellow" : "green", found + scope));
}
