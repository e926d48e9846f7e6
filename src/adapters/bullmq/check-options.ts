import { SetupError } from "../../protocol/errors.js";
import { isRecord } from "../../protocol/json.js";

export type Rule = readonly [holds: (value: unknown) => boolean, expected: string];

export const isCount = (value: unknown): boolean =>
  Number.isInteger(value) && (value as number) > 0 && (value as number) < 2 ** 31;

export const NAME: Rule = [
  (value) => typeof value === "string" && /^[\w.-]+$/.test(value),
  "letters, digits, dots, dashes or underscores",
];
export const FLAG: Rule = [(value) => typeof value === "boolean", "true or false"];
export const FUNCTION: Rule = [(value) => typeof value === "function", "a function"];
export const MILLISECONDS: Rule = [isCount, "a positive whole number of milliseconds"];
/** Checked where it is read. */
export const CONNECTION: Rule = [() => true, "a connection"];

export function checkOptions(owner: string, options: unknown, rules: Record<string, Rule>): void {
  const known = Object.keys(rules).join(", ");
  if (!isRecord(options)) throw new SetupError(`${owner} takes its options as an object: { ${known} }.`);
  for (const [name, value] of Object.entries(options)) {
    const rule = Object.hasOwn(rules, name) ? rules[name] : undefined;
    if (!rule) throw new SetupError(`${owner} has no option "${name}". Choose from: ${known}.`);
    if (value !== undefined && !rule[0](value))
      throw new SetupError(`${owner} has an invalid "${name}". Give ${rule[1]}.`);
  }
}
