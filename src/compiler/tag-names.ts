import { misspellingOf } from "../protocol/nearest.js";

export const OPTION_TAGS = ["effect", "approval", "returnDirect", "deferred", "timeout"] as const;

/** Each constraint, and the JSON type that it applies to. */
export const CONSTRAINT_TAGS = {
  integer: "number",
  minimum: "number",
  maximum: "number",
  exclusiveMinimum: "number",
  exclusiveMaximum: "number",
  multipleOf: "number",
  minLength: "string",
  maxLength: "string",
  pattern: "string",
  format: "string",
  minItems: "array",
  maxItems: "array",
  uniqueItems: "array",
  minProperties: "object",
  maxProperties: "object",
} as const;

export type ConstraintName = keyof typeof CONSTRAINT_TAGS;

const OWN_TAGS = ["tool", "param", "description", "default", ...OPTION_TAGS, ...Object.keys(CONSTRAINT_TAGS)];
const JSDOC_TAGS = "returns return throws example see deprecated remarks since defaultValue template type".split(" ");
const KNOWN_TAGS = new Set([...OWN_TAGS, ...JSDOC_TAGS]);
const OTHER_SPELLINGS = new Map([
  ["min", "minimum"],
  ["max", "maximum"],
  ["int", "integer"],
  ["astype", "integer"],
  ["tjs-type", "integer"],
  ["regex", "pattern"],
  ["defer", "deferred"],
]);

export function isKnownTag(name: string): boolean {
  return KNOWN_TAGS.has(name);
}

export function isConstraintTag(name: string): name is ConstraintName {
  return Object.hasOwn(CONSTRAINT_TAGS, name);
}

/** The tag that an unknown one was probably meant to be. A misspelt `@approval` must not pass unnoticed. */
export function intendedTag(name: string): string | undefined {
  if (isKnownTag(name)) return undefined;
  const lower = name.toLowerCase();
  if (lower.includes("approv")) return "approval";
  return OTHER_SPELLINGS.get(lower) ?? misspellingOf(name, OWN_TAGS);
}
