import { allValues, type Values } from "../context/injection.js";
import { markInstant } from "../journal/handle.js";
import { needsActor } from "../pipeline/actor.js";
import { allEntriesOf, BARE, compiledOf, providedFor } from "../pipeline/find-tool.js";
import type { Entry, Origin, Surroundings } from "../pipeline/frame.js";
import type { Actor, Guards } from "../pipeline/rules.js";
import { joinGuards } from "../pipeline/guards.js";
import { union } from "../pipeline/lineage.js";
import { Semaphore } from "../pipeline/semaphore.js";
import { ANY, checkOptions, FUNCTION, OBJECT, type Rules, wholeNumber } from "../protocol/check-options.js";
import { SetupError } from "../protocol/errors.js";
import { DEFAULT_LIMITS } from "../protocol/limits.js";
import { memoryStore } from "../stores/memory.js";
import { checkQuotaTools, guardsOf } from "./guards.js";
import { type Inventory, inventory, inventoryOf } from "./inventory.js";
import type { ToolboxOptions } from "./types.js";

const RULES: Rules = {
  actor: [(value) => value === "shared" || FUNCTION[0](value), '"shared", or a function such as ({ user }) => user.id'],
  store: [
    (value) => FUNCTION[0](Reflect.get(Object(value), "put")),
    "a store, such as sqliteStore(path) or postgresStore(pool)",
  ],
  bus: ANY,
  middleware: [
    (value) => Array.isArray(value) && value.every(FUNCTION[0]),
    "a list of functions: [(call, next) => next(call)]",
  ],
  policy: [
    (value) => Array.isArray(value) && value.every(FUNCTION[0]),
    "a list of rules: [(call) => ({ ask: message })]",
  ],
  quotas: [Array.isArray, "a list of quotas: [{ name, limit, every }]"],
  audit: [FUNCTION[0], "a function that keeps an entry, such as sqliteAudit(path)"],
  onEvent: ANY,
  limits: OBJECT,
  repair: ANY,
  embed: ANY,
};

const LIMIT_RULES: Rules = Object.fromEntries(
  Object.keys(DEFAULT_LIMITS).map((name) => [name, wholeNumber(name === "siblingDepth" ? 0 : 1)]),
);

/** Flattens tools and nested toolboxes into one inventory. */
export function assemble(members: readonly unknown[], options: ToolboxOptions<Values>): Inventory {
  if (!Array.isArray(members)) throw new SetupError("toolbox() takes a list of tools: toolbox([first, second]).");
  checkOptions("toolbox()", options, RULES);
  checkOptions('The "limits" of toolbox()', options.limits ?? {}, LIMIT_RULES);
  const nested = members.flatMap((member) => inventoryOf(member) ?? []);
  const surround = surrounder(options, guardsOf(options));
  const entries = members.flatMap(entriesOf).map((entry) => changed(entry, surround));
  if (options.quotas) checkQuotaTools(options.quotas, allEntriesOf(entries));

  const origins = [...new Set(entries.flatMap(({ tool }) => (tool.remote && tool.origin) ?? []))];

  const declared = {
    store: theOne("store", options, nested),
    actor: theOne("actor", options, nested) ?? actorOfQueued(origins),
    bus: theOne("bus", options, nested),
    embed: options.embed ?? nested.find((inner) => inner.declared.embed)?.declared.embed,
  };
  // An inner toolbox's actor may read values that were bound on that toolbox.
  const sources = [
    ...nested.map((inner) => ({ ...inner, provided: [...inner.actorValues, ...inner.provided] })),
    ...origins,
  ];
  const actorValues = options.actor ? [] : sources.filter(({ actor }) => actor).flatMap(({ provided }) => provided);
  return inventory(entries, {
    declared,
    actorValues,
    inner: [...nested, ...entries.flatMap(({ tool }) => tool.origin?.catalog ?? [])],
    surroundings: surround(BARE),
    provided: [],
    filteredOut: new Set(nested.flatMap(({ filteredOut }) => [...filteredOut])),
    // A toolbox that is made around another for each request must not forget its keys.
    store: declared.store ?? nested[0]?.store ?? markInstant(memoryStore()),
    cache: new Map(),
    bus: declared.bus,
    actor: declared.actor ?? actorOfAgent(entries),
  });
}

function entriesOf(member: unknown, position: number): Entry[] {
  const tool = compiledOf(member);
  if (tool) return [{ ...BARE, tool, spec: tool.spec, provided: (tool.remote && tool.origin?.provided) ?? [] }];
  const inner = inventoryOf(member);
  if (inner)
    return Array.from(inner.entries.values(), (entry) =>
      changed(entry, (each) => ({ provided: providedFor(inner, each) })),
    );
  throw new SetupError(
    `Item ${position} of toolbox([...]) is neither a tool nor a toolbox. Wrap a definition or a function in tool().`,
  );
}

/** A copy of the entry with a change, which is also made to the entries that it encloses. */
function changed(entry: Entry, change: (entry: Entry) => Partial<Entry>): Entry {
  const enclosed = entry.enclosed?.map((inner) => changed(inner, change));
  return { ...entry, ...change(entry), enclosed };
}

/** Lays a toolbox's options around what is inside it. A limit that it does not set stays as an inner toolbox set it. */
function surrounder(
  { middleware = [], onEvent, limits, repair }: ToolboxOptions<Values>,
  guards: Guards | undefined,
): (inner: Surroundings) => Surroundings {
  const own: Partial<Surroundings["settings"]> = Object.fromEntries(
    Object.entries({ ...limits, repair }).filter(([, value]) => value !== undefined),
  );
  const slots = new Semaphore(own.concurrency ?? DEFAULT_LIMITS.concurrency);
  return (inner) => ({
    provided: inner.provided,
    guards: joinGuards(guards, inner.guards),
    middleware: [...middleware, ...inner.middleware],
    listeners: onEvent ? union([onEvent], inner.listeners) : inner.listeners,
    prefixes: union(inner.prefixes, [""]),
    settings: { ...inner.settings, ...own },
    slots:
      own.concurrency === undefined && inner.settings.concurrency !== DEFAULT_LIMITS.concurrency ? inner.slots : slots,
  });
}

function theOne<Name extends "store" | "actor" | "bus">(
  name: Name,
  options: ToolboxOptions<Values>,
  nested: readonly Inventory[],
): ToolboxOptions<Values>[Name] {
  const all = new Set(
    [options, ...nested.map(({ declared }) => declared)].map((source) => source[name]).filter(Boolean),
  );
  if (all.size > 1) {
    throw new SetupError(
      `Nested toolboxes have different values for "${name}". Give it once, on the outermost, or give all the same one.`,
    );
  }
  return [...all][0];
}

/** Queued tools bring their toolbox's actor with them, as a nested toolbox does. */
function actorOfQueued(origins: readonly Origin[]): Actor | undefined {
  const actors = new Set(origins.flatMap(({ actor }) => actor ?? []));
  if (actors.size > 1)
    throw new SetupError('Queued tools here come from toolboxes with different actors. Give this toolbox an "actor".');
  return [...actors][0];
}

/** An agent that is a tool brings its toolbox's actor too, where no other tool needs one that might differ. */
function actorOfAgent(entries: readonly Entry[]): Actor | undefined {
  const [only, other] = entries.filter(({ tool }) => needsActor(tool));
  const { actor, provided = [] } = (other ? undefined : only?.tool.origin) ?? {};
  return typeof actor === "function" ? (values) => actor(allValues(provided, values)) : actor;
}
