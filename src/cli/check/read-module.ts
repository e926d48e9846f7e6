import { SetupError } from "../../protocol/errors.js";
import { UsageError } from "../exit.js";
import { loadTools } from "../load-tools.js";
import type { DocumentOptions } from "../options.js";
import { type Finding, findingOf } from "./finding.js";
import { unguardedWrites } from "./rules/untrusted.js";
import { definitionFault, setupFault } from "./setup-fault.js";
import type { Subject } from "./subject.js";

/** A definition that stops the module is a finding. Any other failure to load is thrown. */
export async function readModule(file: string, options: DocumentOptions = {}): Promise<Subject> {
  const findings: Finding[] = [];
  const onSkip = ({ name, reason }: { name: string; reason: string }): void => {
    const message = "The operation cannot become a tool.";
    findings.push(findingOf(name, { rule: "invalid-tool", message, fix: reason }));
  };
  try {
    const { inside } = await loadTools(file, { ...options, onSkip });
    // Only a module can set a policy. A server's or a document's tools get theirs from whoever imports them.
    const isModule = /\.[cm]?[jt]sx?$/i.test(file);
    return { inventory: inside, findings: [...findings, ...(isModule ? unguardedWrites(inside) : [])] };
  } catch (thrown) {
    const cause = thrown instanceof UsageError ? thrown.cause : thrown;
    const problems = cause instanceof SetupError ? compilerFindings(cause.message) : undefined;
    if (problems) return { inventory: undefined, findings: problems };
    const refused = cause instanceof SetupError ? setupFault(cause.message) : undefined;
    if (!refused) throw thrown;
    // The loader ends its message with the user's file and line.
    const place = / \(([^()]+:\d+)\)$/.exec((thrown as Error).message)?.[1];
    const message = `${refused.fault.message} The module stops loading${place ? ` at ${place}` : ""}.`;
    return { inventory: undefined, findings: [findingOf(refused.tool, { ...refused.fault, message })] };
  }
}

/** The compiler gives a line for each problem of a file's `@tool` functions. */
function compilerFindings(error: string): Finding[] | undefined {
  const findings: Finding[] = [];
  for (const line of error.split("\n")) {
    const [, place, text] = /^([^"]+?\.[cm]?[jt]sx?:\d+): (.*)$/.exec(line) ?? [];
    if (text === undefined) return undefined;
    const fault = definitionFault(text);
    const tool = /(?:^Function|\bof) "([^"]+)"/.exec(text)?.[1] ?? "";
    findings.push(findingOf(tool, { ...fault, message: `${place}: ${fault.message}` }));
  }
  return findings;
}
