import { SetupError } from "./errors.js";
import { isRecord } from "./json.js";
import { misspellingOf } from "./nearest.js";
import { LONGEST_PAUSE } from "./pause.js";

/** A test for one option, and what it expects, in words that follow "Give". */
export type Rule = readonly [holds: (value: unknown) => boolean, expected: string];
export type Rules = { readonly [option: string]: Rule };

/** For an option that is checked where it is read. */
export const ANY: Rule = [() => true, "any value"];
export const FLAG: Rule = [(value) => typeof value === "boolean", "true or false"];
export const FUNCTION: Rule = [(value) => typeof value === "function", "a function"];
export const OBJECT: Rule = [isRecord, "an object"];
export const TEXT: Rule = [(value) => typeof value === "string", "a string"];
export const EXPIRES_IN: Rule = milliseconds(1, LONGEST_PAUSE, "milliseconds, up to a year");

export function oneOf(...choices: readonly string[]): Rule {
  return [(value) => choices.includes(value as string), choices.map((choice) => `"${choice}"`).join(" or ")];
}

export function wholeNumber(least: number): Rule {
  const holds = (value: unknown): boolean => (Number.isInteger(value) || value === Infinity) && Number(value) >= least;
  return [holds, `a whole number of ${least} or more, or Infinity`];
}

export function milliseconds(least: number, most: number, words = `milliseconds, from ${least} to ${most}`): Rule {
  return [(value) => typeof value === "number" && value >= least && value <= most, words];
}

/** Refuses an unknown option and an invalid value. `owner` begins the message, as in "toolbox()". */
export function checkOptions(owner: string, options: unknown, rules: Rules): void {
  checkOptionNames(owner, options, Object.keys(rules));
  checkValues(owner, options as object, rules);
}

export function checkOptionNames(owner: string, options: unknown, known: readonly string[]): void {
  if (!isRecord(options)) throw new SetupError(`${owner} takes its options as an object: { ${known.join(", ")} }.`);
  const unknown = Object.keys(options).find((name) => !known.includes(name));
  if (unknown !== undefined) throw new SetupError(`${owner} has no option "${unknown}". ${hintFor(unknown, known)}`);
}

/** For a function that has always taken unknown options, so that programs which pass one must keep running. */
export function warnOfUnknownOptions(owner: string, options: object, known: readonly string[]): void {
  for (const name of Object.keys(options).filter((each) => !known.includes(each)))
    console.warn("%s", `${owner} has no option ${JSON.stringify(name)}. ${hintFor(name, known)}`);
}

/** Refuses an invalid value, and lets members that have no rule be. */
export function checkValues(owner: string, options: object, rules: Rules): void {
  for (const [name, [holds, expected]] of Object.entries(rules)) {
    const value: unknown = Reflect.get(options, name);
    if (value !== undefined && !holds(value))
      throw new SetupError(`${owner} has an invalid "${name}". Give ${expected}.`);
  }
}

/** What to write in place of an unknown name. */
export function hintFor(unknown: string, known: readonly string[]): string {
  const meant = misspellingOf(unknown, known);
  return meant ? `Did you mean "${meant}"?` : `Choose from: ${known.join(", ")}.`;
}
