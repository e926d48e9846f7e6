import type { Inventory } from "../../core.js";
import { EXIT, UsageError } from "../exit.js";
import { checkDocumentOptions } from "../load-tools.js";
import type { DocumentOptions } from "../options.js";
import { print, printJson } from "../output.js";
import { count, paint } from "../text.js";
import type { Provider } from "../wires.js";
import { type Finding, OPTIONAL_RULES } from "./finding.js";
import { readModule } from "./read-module.js";
import { printFindings, printSummary, printTokens, type Report } from "./report.js";
import { reviewTools } from "./review.js";
import type { Subject } from "./subject.js";
import { estimateTokens } from "./tokens.js";

/** A rule, for one tool or for all. */
export type Switch = { rule: string; tool: string | undefined };

export type CheckOptions = DocumentOptions & {
  off?: Switch[];
  on?: Switch[];
  provider?: Provider[];
  header?: string[];
  timeout: number;
  strict?: boolean;
  tokens?: boolean;
  json?: boolean;
};

export async function checkTools(words: readonly string[], isCommand: boolean, options: CheckOptions): Promise<void> {
  const { inventory, findings: early } = await readSubject(words, isCommand, options);
  const reviewed = inventory ? await reviewTools(inventory, { providers: options.provider, everyRule: true }) : [];
  const isIn = (switches: Switch[] | undefined, finding: Finding): boolean =>
    !!switches?.some(({ rule, tool }) => rule === finding.rule && (tool === undefined || tool === finding.tool));
  const isUnasked = (finding: Finding): boolean =>
    OPTIONAL_RULES.some((rule) => rule === finding.rule) && !isIn(options.on, finding);
  // What stops a module from loading cannot be switched off: the check would pass with nothing reviewed.
  const kept = [...early, ...reviewed].filter((finding) => !inventory || !isIn(options.off, finding));
  const findings = byTool(kept.filter((finding) => !isUnasked(finding)));
  const errors = findings.filter(({ severity }) => severity === "error").length;
  const report: Report = { findings, errors, warnings: findings.length - errors, tokens: tokensOf(inventory) };
  if (options.strict ? findings.length > 0 : errors > 0) process.exitCode = EXIT.failed;
  if (options.json) return printJson(report);

  printFindings(findings);
  printTokens(report.tokens, options.tokens === true);
  printSummary(report, inventory !== undefined);
  const unasked = kept.filter(isUnasked);
  if (unasked.length === 0) return;
  const rules = [...new Set(unasked.map(({ rule }) => rule))].join();
  print(paint("dim", `Add --on ${rules} for ${count(unasked.length, "note")} on provider fit.`));
}

async function readSubject(words: readonly string[], isCommand: boolean, options: CheckOptions): Promise<Subject> {
  const [first = ""] = words;
  const isAddress = !isCommand && /^https?:\/\//i.test(first);
  if (options.header && !isAddress) throw new UsageError("--header is for a server's URL.");
  if (isCommand || isAddress) checkDocumentOptions("", options);
  if (isCommand) return (await import("./read-server.js")).readCommand(words, options.timeout);
  if (words.length > 1) {
    throw new UsageError("Give one module or URL. A server's command goes after --: toolhaft check -- node server.js");
  }
  if (isAddress) return (await import("./read-server.js")).readAddress(first, options.header ?? [], options.timeout);
  return readModule(first, options);
}

function byTool(findings: readonly Finding[]): Finding[] {
  const groups = new Map<string, Finding[]>(findings.map(({ tool }) => [tool, []]));
  for (const finding of findings) groups.get(finding.tool)?.push(finding);
  return [...groups.values()].flat();
}

function tokensOf(inventory: Inventory | undefined): Report["tokens"] {
  const tools = Array.from(inventory?.entries.values() ?? [], ({ spec, tool }) => ({
    tool: spec.name,
    tokens: estimateTokens(spec),
    deferred: tool.deferred,
  }));
  return { total: tools.reduce((sum, { tokens, deferred }) => (deferred ? sum : sum + tokens), 0), tools };
}
