import { allValues } from "../context/injection.js";
import { SetupError } from "../protocol/errors.js";
import type { Call, Remote } from "./call.js";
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
  const origin = catalog.actor ? undefined : originOf(catalog);
  const { actor } = origin ?? catalog;
  if (!actor && catalog.needsActor) {
    throw new SetupError(
      `${purpose} needs an actor, because tools here inject host values. Give toolbox() an option such as { actor: ({ user }) => user.id }, or { actor: "shared" } if all callers are one.`,
    );
  }
  if (typeof actor !== "function") return "shared";
  let name: unknown;
  try {
    name = actor(allValues(origin ? [...origin.provided, ...provided] : provided, context));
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

const origins = new WeakMap<Catalog["entries"], Remote["origin"][]>();

/** Queued tools bring their toolbox's actor with them, as a nested toolbox does. */
function originOf({ entries }: Catalog): Remote["origin"] | undefined {
  let found = origins.get(entries);
  if (!found) {
    const all = [...entries.values()].flatMap(({ tool }) => (tool.remote?.origin.actor ? [tool.remote.origin] : []));
    origins.set(entries, (found = [...new Map(all.map((origin) => [origin.actor, origin])).values()]));
  }
  if (found.length > 1)
    throw new SetupError('Queued tools here come from toolboxes with different actors. Give this toolbox an "actor".');
  return found[0];
}

export function actorOf({ root }: Call, purpose: string): string {
  const { catalog, entry, options } = root;
  return (root.actor ??= catalog ? actorFor(catalog, layersOf(catalog, entry), options.context, purpose) : "shared");
}
