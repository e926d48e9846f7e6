import type { Rule } from "../../protocol/check-options.js";

export const isCount = (value: unknown): boolean =>
  Number.isInteger(value) && (value as number) > 0 && (value as number) < 2 ** 31;

export const NAME: Rule = [
  (value) => typeof value === "string" && /^[\w.-]+$/.test(value),
  "letters, digits, dots, dashes or underscores",
];
export const MILLISECONDS: Rule = [isCount, "a positive whole number of milliseconds"];
