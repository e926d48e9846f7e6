import type { Fault } from "./finding.js";

const BROKEN_SCHEMA = /^has an invalid `(\w+)` schema at (its root|.*?): (.*)$/s;

/** Reads the error with which `tool()` or `toolbox()` refused a definition. Any other error gives undefined. */
export function setupFault(error: string): { tool: string; fault: Fault } | undefined {
  const [, tool, rest = error] =
    /^Tool "(.*?)" (.*)$/s.exec(error) ?? /^Two tools are named "(.*)"\./s.exec(error) ?? [];
  if (tool === undefined && !error.startsWith("A tool needs")) return undefined;
  return { tool: tool ?? "", fault: schemaFault(rest) ?? definitionFault(rest === error ? error : `The tool ${rest}`) };
}

function schemaFault(text: string): Fault | undefined {
  const [, field, place = "", fix = ""] = BROKEN_SCHEMA.exec(text) ?? [];
  if (!field) return undefined;
  const path = field !== "output" && place.startsWith("/") ? place : "";
  return {
    rule: "broken-schema",
    path,
    message: `The ${field === "output" ? field : "input"} schema is invalid ${path ? "here" : `at ${place}`}.`,
    fix: fix.replace(/^[a-z]/, (letter) => letter.toUpperCase()),
  };
}

/** Splits one of our own errors into what is wrong and what to do. */
export function definitionFault(text: string): Fault {
  const [, message = text, fix = "Correct the definition."] = /^(.*?\.) ([A-Z].*)$/s.exec(text) ?? [];
  if (/(needs a|has no) description/.test(message)) return { rule: "missing-description", message, fix };
  return { rule: /has an? (\w+ )?`(input|output)`/.test(message) ? "broken-schema" : "invalid-tool", message, fix };
}
