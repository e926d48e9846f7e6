// Preparing starts nothing and tells no listener, so a host's mistake can throw before any call of a turn has begun.
import { CallHandle } from "../journal/call-handle.js";
import { Journal } from "../journal/journal.js";
import { deriveKey, keyAt } from "../journal/keys.js";
import { SetupError } from "../protocol/errors.js";
import { secretId, uniqueId } from "../protocol/ids.js";
import { actorFor, hasActor, requireActor } from "./actor.js";
import { BARE, findNearest, isEnabledWith, valuesFor } from "./find-tool.js";
import type { Attempt, Call, Catalog, CompiledTool, Entrance, Entry, Lineage, Request } from "./frame.js";
import { joinGuards } from "./guards.js";
import { lineageOf, rootOf, union } from "./lineage.js";
import type { StartOptions } from "./options.js";
import { type Outcome, refused } from "./outcome.js";
import { failure, refusalFrom } from "./results.js";

const LONGEST_ECHOED_NAME = 128;
/** A first use of a store connects to it, which the shortest timeouts could not cover. */
const LEAST_STORE_PATIENCE = 500;
const NO_ENTRANCE: Entrance = {};

/** The tool that a call names, with its host values, or the reason why this caller has none. */
export type Target = {
  readonly catalog: Catalog | undefined;
  readonly entry: Entry;
  readonly values: Call["values"];
  readonly refuse?: (call: Call) => Outcome;
};

/** Finds the tool that a model named. `exact` is the tool of exactly that name, if there is one. */
export function findTarget(
  catalog: Catalog,
  request: Request,
  context: object | undefined,
  exact = catalog.entries.get(request?.name),
): Target {
  if (typeof request !== "object" || request === null) {
    throw new SetupError(
      "A call must be { id, name, arguments }. To read a provider's reply, use its wire's calls(reply).",
    );
  }
  const target = exact && targetAt(catalog, exact, context);
  if (target) return target;
  const name = typeof request.name === "string" ? request.name : "";
  const nearest = findNearest(catalog, name, context);
  if (typeof nearest === "string") return noTarget(catalog, name, nearest);
  // A name that is another tool's exactly was not misspelt, even if this caller may not use that tool.
  return (exact ? undefined : targetAt(catalog, nearest, context)) ?? noTarget(catalog, name);
}

/** Gives nothing if this caller may not use the tool. */
export function targetAt(catalog: Catalog | undefined, entry: Entry, context: object | undefined): Target | undefined {
  const values = valuesFor(catalog, entry, context);
  try {
    return isEnabledWith(entry, values) ? { catalog, entry, values } : undefined;
  } catch (thrown) {
    if (thrown instanceof SetupError) throw thrown;
    return { catalog, entry, values, refuse: (call) => refusalFrom(call, thrown) };
  }
}

/** Stands where a call names no tool, so that it has its events and its result like any other. */
export const NO_TOOL = {
  spec: {},
  injection: { host: [], runtime: [] },
  policies: {},
  timeout: 120_000,
} as unknown as CompiledTool;

export function noTarget(catalog: Catalog | undefined, name: string, message?: string): Target {
  const spec = { ...NO_TOOL.spec, name: name.slice(0, LONGEST_ECHOED_NAME) };
  const text = message ?? `There is no tool ${JSON.stringify(spec.name)} for this caller.`;
  const entry = { ...(catalog?.surroundings ?? BARE), provided: catalog?.actorValues ?? [], tool: NO_TOOL, spec };
  return { catalog, entry, values: {}, refuse: (call) => refused(failure(call, "unknown_tool", text)) };
}

/** The entrance of a call under a key that its host chose, which is scoped to the actor. */
export function underHostKey(target: Target, { key, context }: StartOptions, position?: number): Entrance {
  if (key === undefined) return NO_ENTRANCE;
  checkKey(key);
  const catalog = target.catalog as Catalog;
  // With no actor, no earlier call can have had this key, and the refusal is all that there is to say.
  if (target.refuse && !hasActor(catalog)) return NO_ENTRANCE;
  const actor = actorFor(catalog, target.entry, context, "A key");
  return { actor, key: deriveKey("call", actor, key, position ?? "") };
}

export function checkKey(key: unknown, what = "key"): void {
  if (typeof key !== "string" || key === "") throw new SetupError(`The option "${what}" must be a non-empty string.`);
}

/** A call that no other made, ready for `runCall`. */
export function prepareCall(target: Target, request: Request, options: StartOptions, entrance = NO_ENTRANCE): Call {
  const { catalog, entry } = target;
  const { approval, waitsFor, remote, injection } = entry.tool;
  const mayBeRecorded = Boolean(entrance.key ?? approval ?? waitsFor ?? entry.guards?.policy.length) || injection.nests;
  const hasUseForKey = mayBeRecorded || remote !== undefined || injection.runtime.length > 0;
  const key = entrance.key ?? entrance.idempotencyKey ?? (hasUseForKey ? secretId() : "");
  // A call with steps is recorded even with no key, so that it can be resumed if its process dies.
  const isKeyed = catalog !== undefined && (entrance.key !== undefined || (injection.hasSteps && hasActor(catalog)));
  const journal = mayBeRecorded ? new Journal() : undefined;
  const known: Entrance = isKeyed && entrance.key === undefined ? { ...entrance, past: "new" } : entrance;
  return callOf(target, request, options, { entrance: known, key, isKeyed, journal, parent: undefined, path: "" });
}

/** A call or step below `parent`. `place` must be the same each time that the parent is entered. */
export function prepareNested(
  target: Target,
  request: Request,
  options: StartOptions,
  parent: Attempt,
  place: string,
  run = parent.frame.entrance.run,
): Call {
  const root = rootOf(parent.frame);
  const journal = root.journal as Journal;
  const path = deriveKey(parent.frame.path, place);
  const step = journal.step(path);
  // A write needs a record of its own, where it can be settled. A call may also have one from before a deploy.
  const needsRecord =
    target.entry.tool.once || journal.mayLackSteps || (target.refuse !== undefined && step?.isWrite === true);
  const isKeyed = step?.hasPaused ?? ((root.isKeyed || journal.isStored) && needsRecord);
  const entrance: Entrance = { past: "resumed", run };
  return callOf(target, request, options, { entrance, key: keyAt(root.key, path), isKeyed, journal, parent, path });
}

type Identity = Pick<Call, "entrance" | "key" | "isKeyed" | "journal" | "parent" | "path">;

function callOf(
  { catalog, entry, values, refuse }: Target,
  request: Request,
  options: StartOptions,
  identity: Identity,
): Call {
  const { entrance, key, isKeyed, journal, parent, path } = identity;
  const { tool, spec } = entry;
  const id = uniqueId();
  const lineage = lineageAt(entry, options, entrance);
  const store = journal && (parent ? rootOf(parent.frame).catalog : catalog)?.store;
  const patience = store && { signals: lineage.signals, timeout: Math.max(tool.timeout, LEAST_STORE_PATIENCE) };
  const call: Call = {
    id,
    callId: request.id ?? id,
    name: spec.name,
    tool,
    entry,
    catalog,
    request,
    context: options.context,
    values,
    lineage,
    entrance,
    guards: joinGuards(parent?.frame.guards, entry.guards),
    key,
    isKeyed,
    handle: store && new CallHandle(store, key, patience),
    journal,
    parent,
    path,
    refusal: undefined,
  };
  const { unreadable } = request;
  if (unreadable !== undefined) return { ...call, refusal: refused(failure(call, "invalid_arguments", unreadable)) };
  if (refuse) return { ...call, refusal: refuse(call) };
  checkNeeds(call);
  return call;
}

/** The call's own listeners and labels, which also hold for the calls below it. */
function lineageAt({ listeners, tool }: Entry, options: StartOptions, { relay }: Entrance): Lineage {
  const lineage = lineageOf(options);
  if (listeners.length === 0 && !tool.spec.tags && !tool.metadata && !relay) return lineage;
  return {
    ...lineage,
    listeners: union(listeners, lineage.listeners),
    tags: union(lineage.tags, tool.spec.tags ?? []),
    metadata: tool.metadata ? { ...lineage.metadata, ...tool.metadata, ...options.metadata } : lineage.metadata,
    relay: relay ?? lineage.relay,
  };
}

const REMEDIES: Record<string, string> = {
  callId: "Run it from a model's call",
  tools: "Run it in a toolbox",
  bus: "Give its toolbox a { bus }",
  run: "Run it under an agent",
};

/** Throws for what the tool requires and its caller cannot give. */
function checkNeeds(call: Call): void {
  const { catalog, request, entrance, tool, name } = call;
  for (const { from, isRequired } of tool.injection.runtime) {
    if (!isRequired) continue;
    const own: Record<string, unknown> = { callId: request.id, tools: catalog, bus: catalog?.bus, run: entrance.run };
    if ((own[from] ?? Reflect.get(entrance.standIns ?? {}, from)) !== undefined) continue;
    throw new SetupError(
      `Tool "${name}" needs runtime.${from}. ${REMEDIES[from]}, or pass { runtime: { ${from} } } to invoke().`,
    );
  }
  if (tool.cache && rootOf(call).catalog) requireActor(call, `The cache of tool "${name}"`);
  // What this call returns may end up in a cache or under a key above it, which others must not share.
  for (let above = call.parent?.frame; above; above = above.parent?.frame) {
    if (above.tool.cache) requireActor(call, `The cache of tool "${above.name}"`);
    if (above.entrance.key !== undefined && !above.entrance.isKeyRandom) requireActor(call, "A key");
  }
}
