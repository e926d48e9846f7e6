import { resolveToolName } from "../arguments/tool-name.js";
import { hostValues, type Values } from "../context/injection.js";
import { DEFAULT_LIMITS } from "../protocol/limits.js";
import type { ToolSpec } from "../protocol/spec.js";
import { synchronous } from "../protocol/synchronous.js";
import type { Catalog, CompiledTool, Entry, Surroundings } from "./frame.js";

/** Where a built tool keeps its compiled form. From the global registry, so that two installed copies work together. */
export const COMPILED = Symbol.for("toolhaft.tool");

export function compiledOf(tool: unknown): CompiledTool | undefined {
  return (tool as { [COMPILED]?: CompiledTool } | null | undefined)?.[COMPILED];
}

/** The surroundings of a tool that is in no toolbox. */
export const BARE: Surroundings = {
  provided: [],
  middleware: [],
  listeners: [],
  prefixes: [""],
  settings: { ...DEFAULT_LIMITS, repair: true },
  slots: undefined,
  guards: undefined,
};

/** The values that are bound for a tool, innermost toolbox first. */
export function providedFor(catalog: Catalog | undefined, entry: Entry): readonly object[] {
  if (!catalog || catalog.provided.length === 0) return entry.provided;
  return entry.provided.length === 0 ? catalog.provided : [...entry.provided, ...catalog.provided];
}

export function valuesFor(catalog: Catalog | undefined, entry: Entry, context: object | undefined): Values {
  return hostValues(entry.spec.name, entry.tool.injection, providedFor(catalog, entry), context);
}

export function isEnabledWith({ tool, spec }: Entry, values: Values): boolean {
  return !tool.enabled || Boolean(synchronous(tool.enabled(values), "enabled", spec.name));
}

export function isEnabled(catalog: Catalog | undefined, entry: Entry, context: object | undefined): boolean {
  return !entry.tool.enabled || isEnabledWith(entry, valuesFor(catalog, entry, context));
}

/** The tool as this caller's model sees it. */
export function specOf(catalog: Catalog, entry: Entry, context: object | undefined): ToolSpec {
  return entry.tool.specFor?.(entry, { catalog, context }) ?? entry.spec;
}

/** Every tool that a toolbox can run, including those that another encloses. */
export function allEntriesOf(entries: Iterable<Entry>): Entry[] {
  return [...entries].flatMap((entry) => (entry.enclosed ? [entry, ...allEntriesOf(entry.enclosed)] : entry));
}

/** The tool of this name, or else an enclosed one. An event or a pause may be about either. */
export function anyEntryNamed({ entries }: Catalog, name: string): Entry | undefined {
  return entries.get(name) ?? allEntriesOf(entries.values()).find(({ spec }) => spec.name === name);
}

/** The tool that a misspelt name can only mean, or what to tell the model. Only this caller's tools are looked at. */
export function findNearest(catalog: Catalog, name: string, context: object | undefined): Entry | string {
  const usable = (entry: Entry): boolean => {
    try {
      return isEnabled(catalog, entry, context);
    } catch {
      return false;
    }
  };
  const names = [...catalog.entries.values()].filter(usable).map(({ spec }) => spec.name);
  const found = resolveToolName(name, names);
  return "name" in found ? (catalog.entries.get(found.name) as Entry) : found.message;
}
