import { resolveToolName } from "../arguments/tool-name.js";
import { hostValues, type Values } from "../context/injection.js";
import type { Catalog, Entry } from "./catalog.js";
import { synchronous } from "./synchronous.js";

export function layersOf(catalog: Catalog | undefined, entry: Entry): readonly object[] {
  if (!catalog || catalog.provided.length === 0) return entry.provided;
  return entry.provided.length === 0 ? catalog.provided : [...entry.provided, ...catalog.provided];
}

export function valuesFor(catalog: Catalog | undefined, entry: Entry, context: object | undefined): Values {
  return hostValues(entry.spec.name, entry.tool.injection, layersOf(catalog, entry), context);
}

export function isEnabledWith({ tool, spec }: Entry, values: Values): boolean {
  return !tool.enabled || Boolean(synchronous(tool.enabled(values), "enabled", spec.name));
}

export function isEnabled(catalog: Catalog, entry: Entry, context: object | undefined): boolean {
  return !entry.tool.enabled || isEnabledWith(entry, valuesFor(catalog, entry, context));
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
