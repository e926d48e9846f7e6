import type { Values } from "../context/injection.js";
import { needsActor } from "../pipeline/actor.js";
import { isEnabled, specOf } from "../pipeline/find-tool.js";
import type { Catalog, Entry } from "../pipeline/frame.js";
import { SetupError } from "../protocol/errors.js";
import type { ToolSpec } from "../protocol/spec.js";
import type { SearchIndex } from "./search/index.js";
import type { ToolboxOptions } from "./types.js";

/** What a toolbox and those made from it by `provide`, `filter` and `prefix` have in common. */
type Shared = Pick<
  Catalog,
  "surroundings" | "provided" | "actorValues" | "inner" | "store" | "cache" | "filteredOut" | "bus" | "actor"
> & {
  /** What was given, as opposed to made by default: only that must agree between nested toolboxes. */
  readonly declared: Pick<ToolboxOptions<Values>, "store" | "actor" | "bus" | "embed">;
};

/** All that is inside a toolbox. */
export type Inventory = Catalog &
  Shared & {
    /** The tools that are not deferred, their specs, and whether those depend on the caller. */
    readonly listed: {
      readonly entries: readonly Entry[];
      readonly specs: readonly ToolSpec[];
      readonly varies: boolean;
    };
    /** Some tool can make nested calls or steps. */
    readonly nests: boolean;
    /** The tools that have `instructions`. */
    readonly instructing: readonly Entry[];
    searchIndex(): Promise<SearchIndex>;
  };

export const INVENTORY = Symbol.for("toolhaft.toolbox");

export function inventoryOf(box: unknown): Inventory | undefined {
  return (box as { [INVENTORY]?: Inventory } | null | undefined)?.[INVENTORY];
}

/** For functions that take a toolbox. `taker` names the function, for the error. */
export function requireInventory(box: unknown, taker: string): Inventory {
  const found = inventoryOf(box);
  if (!found) throw new SetupError(`${taker} takes a toolbox. Make one with toolbox([...tools]).`);
  return found;
}

export function inventory(all: readonly Entry[], shared: Shared): Inventory {
  const entries = new Map<string, Entry>();
  for (const entry of all) {
    const { name } = entry.spec;
    if (entries.has(name))
      throw new SetupError(`Two tools are named "${name}". Rename one, or put its toolbox behind prefix().`);
    entries.set(name, entry);
  }
  const listed = all.filter(({ tool }) => !tool.deferred);
  let index: Promise<SearchIndex> | undefined;
  return {
    ...shared,
    entries,
    entryOfTool: new Map(all.map((entry) => [entry.tool, entry])),
    needsActor: all.some(({ tool }) => needsActor(tool)),
    listed: {
      entries: listed,
      specs: listed.map(({ spec }) => spec),
      varies: listed.some(({ tool }) => tool.enabled ?? tool.specFor),
    },
    nests: all.some(({ tool }) => tool.injection.nests),
    instructing: all.filter(({ tool }) => tool.instructions),
    searchIndex: () =>
      (index ??= import("./search/index.js").then(
        ({ SearchIndex }) =>
          new SearchIndex(
            all.map(({ spec }) => spec),
            shared.declared.embed,
          ),
      )),
    search,
  };
}

/** What this caller's model may see, less deferred tools. The list is shared: do not change it. */
export function specsFor(from: Inventory, context: object | undefined): readonly ToolSpec[] {
  const { entries, specs, varies } = from.listed;
  if (!varies) return specs;
  return entries.filter((entry) => isEnabled(from, entry, context)).map((entry) => specOf(from, entry, context));
}

async function search(this: Inventory, query: string, context: object | undefined, limit = 5): Promise<ToolSpec[]> {
  if (typeof query !== "string") throw new SetupError("search() takes the words to look for, as a string.");
  if (!(limit >= 0)) throw new SetupError('The option "limit" must be 0 or more.');
  const index = await this.searchIndex();
  return index.search(query, limit, ({ name }) => isEnabled(this, this.entries.get(name) as Entry, context));
}
