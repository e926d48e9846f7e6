import { SetupError } from "../protocol/errors.js";
import { DEFAULT_LIMITS } from "../protocol/limits.js";
import type { ToolboxOptions } from "./types.js";

const OPTIONS = ["actor", "store", "bus", "middleware", "onEvent", "limits", "repair", "embed"];

export function checkOptions(options: ToolboxOptions<never>): void {
  const { actor, store, middleware = [], limits = {} } = options;
  checkNames("option", options, OPTIONS);
  checkNames("limit", limits, Object.keys(DEFAULT_LIMITS));
  for (const [name, value] of Object.entries<number | undefined>(limits)) {
    const least = name === "siblingDepth" ? 0 : 1;
    if (value !== undefined && !((Number.isInteger(value) || value === Infinity) && value >= least)) {
      throw new SetupError(`The limit "${name}" must be a whole number of ${least} or more, or Infinity.`);
    }
  }
  if (actor !== undefined && actor !== "shared" && typeof actor !== "function") {
    throw new SetupError('The option "actor" must be "shared", or a function such as ({ user }) => user.id.');
  }
  if (store !== undefined && typeof store?.put !== "function") {
    throw new SetupError('The option "store" must be a store, such as sqliteStore(path) or postgresStore(pool).');
  }
  if (!Array.isArray(middleware) || middleware.some((each) => typeof each !== "function")) {
    throw new SetupError('The option "middleware" must be a list of functions: [(call, next) => next(call)].');
  }
}

function checkNames(kind: string, given: object, known: readonly string[]): void {
  const unknown = Object.keys(given).find((name) => !known.includes(name));
  if (unknown) throw new SetupError(`toolbox() has no ${kind} "${unknown}". Choose from: ${known.join(", ")}.`);
}
