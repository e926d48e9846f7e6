export type Severity = "error" | "warning";

/** Every rule, in the order of a report. */
export const SEVERITIES = {
  "invalid-tool": "error",
  "broken-schema": "error",
  "unknown-required": "error",
  "impossible-value": "error",
  "bad-example": "error",
  "provider-refuses": "error",
  "missing-actor": "error",
  "hidden-characters": "error",
  "credential-parameter": "error",
  "missing-description": "error",
  "unguarded-write": "warning",
  "identity-parameter": "warning",
  "vague-description": "warning",
  "similar-tools": "warning",
  "undescribed-parameter": "warning",
  "unchecked-value": "warning",
  "left-out-member": "warning",
  "ignored-keyword": "warning",
  "bad-default": "warning",
  "provider-loses": "warning",
  "large-tool": "warning",
  "too-many-tools": "warning",
  "not-strict": "warning",
  "moved-keyword": "warning",
} as const satisfies Record<string, Severity>;

export type Rule = keyof typeof SEVERITIES;

export const RULES = Object.keys(SEVERITIES) as readonly Rule[];

/** Well-written tools meet these too, so they are off until asked for. */
export const OPTIONAL_RULES: readonly Rule[] = ["not-strict", "moved-keyword"];

/** `tool` is empty for the set as a whole. `path` is a JSON Pointer into the input schema, and empty for the tool. */
export type Finding = { rule: string; severity: Severity; tool: string; path: string; message: string; fix: string };

/** What a rule sees in one tool. */
export type Fault = { rule: Rule; path?: string; message: string; fix: string };

export function findingOf(tool: string, { rule, path = "", message, fix }: Fault): Finding {
  return { rule, severity: SEVERITIES[rule], tool, path, message, fix };
}
