import { SetupError } from "../../protocol/errors.js";

/** A misspelt `token` or `approval` must not be dropped in silence. */
export function checkOptionNames(taker: string, options: object, known: readonly string[]): void {
  const unknown = Object.keys(options).find((name) => !known.includes(name));
  if (unknown) throw new SetupError(`${taker} has no option "${unknown}". Choose from: ${known.join(", ")}.`);
}
