import type { Values } from "../context/injection.js";
import type { Catalog, Entry } from "../pipeline/frame.js";
import type { Guards } from "../pipeline/rules.js";
import { covers } from "../pipeline/layers/quota.js";
import { checkOptions, FUNCTION, hintFor, milliseconds, type Rules, TEXT } from "../protocol/check-options.js";
import { SetupError } from "../protocol/errors.js";
import { LONGEST_PAUSE } from "../protocol/pause.js";
import type { AuditSink, Quota } from "../protocol/policy.js";
import type { ToolboxOptions } from "./types.js";

const QUOTA_RULES: Rules = {
  name: TEXT,
  tools: [(value) => Array.isArray(value) && value.length > 0 && value.every(TEXT[0]), "a list of tools' names"],
  limit: [(value) => typeof value === "number" && value >= 0, "a number of 0 or more"],
  every: milliseconds(1, LONGEST_PAUSE, "milliseconds, up to a year"),
  cost: FUNCTION,
  per: FUNCTION,
};

/** A toolbox's own rules, quotas and sink, if it has any. */
export function guardsOf({ policy = [], quotas = [], audit }: ToolboxOptions<Values>): Guards | undefined {
  const names = new Set<string>();
  for (const quota of quotas) {
    checkOptions("A quota", quota, QUOTA_RULES);
    const missing = (["name", "limit", "every"] as const).find((field) => quota[field] === undefined);
    if (missing)
      throw new SetupError(`A quota needs a "${missing}": { name: "refunds", limit: 500, every: 86_400_000 }.`);
    if (names.has(quota.name))
      throw new SetupError(`Two quotas are named "${quota.name}", and would share a count. Rename one.`);
    names.add(quota.name);
  }
  return policy.length > 0 || quotas.length > 0 || audit ? { policy, quotas, audit: audit ? [audit] : [] } : undefined;
}

/** A misspelt name would leave its tool with no limit. A tool that nests may call one that no toolbox lists, though. */
export function checkQuotaTools(quotas: readonly Quota<never>[], entries: readonly Entry[]): void {
  const mayCallUnlisted = ({ tool, enclosed }: Entry): boolean =>
    !enclosed && (tool.origin !== undefined || tool.injection.runtime.some(({ from }) => from === "tools"));
  if (entries.some(mayCallUnlisted)) return;
  for (const { name, tools = [] } of quotas) {
    const unknown = tools.find((tool) => !entries.some((entry) => covers({ tools: [tool] }, entry)));
    if (unknown === undefined) continue;
    const known = entries.map(({ spec }) => spec.name);
    throw new SetupError(`Quota "${name}" names "${unknown}", which is no tool here. ${hintFor(unknown, known)}`);
  }
}

/** A toolbox, those nested in it, and those of the agents that are its tools. */
export function catalogsIn(catalog: Catalog): Set<Catalog> {
  const all = new Set([catalog]);
  for (const { inner } of all) for (const each of inner) all.add(each);
  return all;
}

/** The sinks that hear of a stored call to this tool. A nested call's tool may be in none of the toolboxes. */
export function sinksFor(catalog: Catalog, name: string, isNested: boolean): AuditSink[] {
  const entry = isNested ? undefined : catalog.entries.get(name);
  const places = entry ? [entry] : Array.from(catalogsIn(catalog), ({ surroundings }) => surroundings);
  return [...new Set(places.flatMap(({ guards }) => guards?.audit ?? []))];
}
