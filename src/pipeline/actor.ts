import { allValues } from "../context/injection.js";
import { SetupError } from "../protocol/errors.js";
import { synchronous } from "../protocol/synchronous.js";
import { providedFor } from "./find-tool.js";
import type { Call, Catalog, CompiledTool, Entry } from "./frame.js";
import { parentsOf, rootOf } from "./lineage.js";

/** Whether the tool, or one that it is known to run, injects a host value. */
export function needsActor({ injection, origin }: CompiledTool): boolean {
  return injection.host.length > 0 || origin?.needsActor === true;
}

/** Whether `actorFor` can say whom a caller acts for. */
export function hasActor(catalog: Catalog): boolean {
  return catalog.actor !== undefined || !catalog.needsActor;
}

function missingActor(purpose: string): SetupError {
  return new SetupError(
    `${purpose} needs an actor, because tools here inject host values. Give toolbox() an option such as { actor: ({ user }) => user.id }, or { actor: "shared" } if all callers are one.`,
  );
}

/** Whom a caller acts for. `purpose` is what needs to know, for the error. With no `entry`, it is no one tool's call. */
export function actorFor(
  catalog: Catalog,
  entry: Entry | undefined,
  context: object | undefined,
  purpose: string,
): string {
  const { actor } = catalog;
  if (!hasActor(catalog)) throw missingActor(purpose);
  if (typeof actor !== "function") return "shared";
  const provided = entry ? providedFor(catalog, entry) : [...catalog.actorValues, ...catalog.provided];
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

/** Whom a call acts for: the caller of the outermost call. */
export function actorOf(call: Call, purpose: string): string {
  const { catalog, entry, context, entrance } = rootOf(call);
  return entrance.actor ?? (catalog ? actorFor(catalog, entry, context, purpose) : "shared");
}

/** A tool that is passed as an object may inject host values that the toolbox, having no `actor`, never saw. */
function hasUnseenNeed(call: Call): boolean {
  const { catalog } = rootOf(call);
  const tools = [call.tool, ...parentsOf(call).map(({ frame }) => frame.tool)];
  return catalog !== undefined && !catalog.actor && tools.some(needsActor);
}

/** Whether `requireActor` can say whom a call acts for. */
export function isActorKnown(call: Call): boolean {
  const { catalog } = rootOf(call);
  return (!catalog || hasActor(catalog)) && !hasUnseenNeed(call);
}

export function requireActor(call: Call, purpose: string): string {
  if (hasUnseenNeed(call)) throw missingActor(purpose);
  return actorOf(call, purpose);
}
