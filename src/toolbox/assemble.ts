import type { Values } from "../context/injection.js";
import { memoryStore } from "../journal/memory-store.js";
import {
  type Actor,
  BARE,
  DEFAULT_SETTINGS,
  type Entry,
  type Settings,
  type Surroundings,
} from "../pipeline/catalog.js";
import type { Remote } from "../pipeline/call.js";
import { compiledOf } from "../pipeline/compiled-tool.js";
import { layersOf } from "../pipeline/find-tool.js";
import { union } from "../pipeline/lineage.js";
import { Semaphore } from "../pipeline/semaphore.js";
import { SetupError } from "../protocol/errors.js";
import { checkOptions } from "./check-options.js";
import { type Inventory, inventory, inventoryOf } from "./inventory.js";
import type { ToolboxOptions } from "./types.js";

/** Flattens tools and nested toolboxes into one inventory. */
export function assemble(members: readonly unknown[], options: ToolboxOptions<Values>): Inventory {
  if (!Array.isArray(members)) throw new SetupError("toolbox() takes a list of tools: toolbox([first, second]).");
  checkOptions(options);
  const nested = members.flatMap((member) => inventoryOf(member) ?? []);
  const surround = surrounder(options);
  const entries = members.flatMap(entriesOf).map((entry) => ({ ...entry, ...surround(entry) }));

  const origins = [...new Set(entries.flatMap(({ tool }) => tool.remote?.origin ?? []))];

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
    surroundings: surround(BARE),
    provided: [],
    filteredOut: new Set(nested.flatMap(({ filteredOut }) => [...filteredOut])),
    // A toolbox that is made around another for each request must not forget its keys.
    store: declared.store ?? nested[0]?.store ?? memoryStore(),
    cache: new Map(),
    bus: declared.bus,
    actor: declared.actor,
  });
}

function entriesOf(member: unknown, position: number): Entry[] {
  const tool = compiledOf(member);
  if (tool) return [{ ...BARE, tool, spec: tool.spec, provided: tool.remote?.origin.provided ?? [] }];
  const inner = inventoryOf(member);
  if (inner) return Array.from(inner.entries.values(), (entry) => ({ ...entry, provided: layersOf(inner, entry) }));
  throw new SetupError(
    `Item ${position} of toolbox([...]) is neither a tool nor a toolbox. Wrap a definition or a function in tool().`,
  );
}

/** Lays a toolbox's options around what is inside it. A limit that it does not set stays as an inner toolbox set it. */
function surrounder({
  middleware = [],
  onEvent,
  limits,
  repair,
}: ToolboxOptions<Values>): (inner: Surroundings) => Surroundings {
  const own: Partial<Settings> = Object.fromEntries(
    Object.entries({ ...limits, repair }).filter(([, value]) => value !== undefined),
  );
  const slots = new Semaphore(own.concurrency ?? DEFAULT_SETTINGS.concurrency);
  return (inner) => ({
    provided: inner.provided,
    middleware: [...middleware, ...inner.middleware],
    listeners: onEvent ? union([onEvent], inner.listeners) : inner.listeners,
    prefixes: union(inner.prefixes, [""]),
    settings: { ...inner.settings, ...own },
    slots:
      own.concurrency === undefined && inner.settings.concurrency !== DEFAULT_SETTINGS.concurrency
        ? inner.slots
        : slots,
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
function actorOfQueued(origins: readonly Remote["origin"][]): Actor | undefined {
  const actors = new Set(origins.flatMap(({ actor }) => actor ?? []));
  if (actors.size > 1)
    throw new SetupError('Queued tools here come from toolboxes with different actors. Give this toolbox an "actor".');
  return [...actors][0];
}
