import { allValues } from "../context/injection.js";
import { SetupError } from "../protocol/errors.js";
import type { Call } from "./call.js";
import type { Catalog } from "./catalog.js";
import { layersOf } from "./find-tool.js";
import { synchronous } from "./synchronous.js";

/** Whom a caller acts for. `purpose` is what needs to know, for the error. */
export function actorFor(
  catalog: Catalog,
  provided: readonly object[],
  context: object | undefined,
  purpose: string,
): string {
  const { actor } = catalog;
  if (!actor && catalog.needsActor) {
    throw new SetupError(
      `${purpose} needs an actor, because tools here inject host values. Give toolbox() an option such as { actor: ({ user }) => user.id }, or { actor: "shared" } if all callers are one.`,
    );
  }
  if (typeof actor !== "function") return "shared";
  let name: unknown;
  try {
    name = actor(allValues(provided, context));
  } catch (cause) {
    throw new SetupError(`The toolbox's "actor" function threw. Check that { context } holds what it reads.`, {
      cause,
    });
  }
  synchronous(name, "actor");
  if (typeof name === "string" && name !== "") return name;
  throw new SetupError(
    `The toolbox's "actor" function must return a non-empty string, not ${name === "" ? "an empty one" : typeof name}.`,
  );
}

export function actorOf({ root }: Call, purpose: string): string {
  const { catalog, entry, options } = root;
  return (root.actor ??= catalog ? actorFor(catalog, layersOf(catalog, entry), options.context, purpose) : "shared");
}
