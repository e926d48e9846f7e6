import { allEntriesOf, catalogsIn, type Inventory } from "../../../core.js";
import { type Finding, findingOf } from "../finding.js";

const LISTED = 3;

/** A stranger's words in one tool's result can tell the model to call another. */
export function unguardedWrites(inventory: Inventory): Finding[] {
  const hasPolicy = (inventory.surroundings.guards?.policy.length ?? 0) > 0;
  // The tools of an agent that is a tool count too, since their results reach the outer model through it.
  const reachable = [...catalogsIn(inventory)].flatMap(({ entries }) => allEntriesOf(entries.values()));
  const sources = reachable.filter(({ tool }) => tool.untrusted);
  const writes = allEntriesOf(inventory.entries.values()).filter(
    ({ tool, guards }) => tool.effect !== "read" && !tool.onlyNests && !tool.approval && !guards?.policy.length,
  );
  if (hasPolicy || sources.length === 0 || writes.length === 0) return [];
  const namesOf = (entries: typeof writes): string => {
    const names = [...new Set(entries.map(({ tool }) => JSON.stringify(tool.spec.name)))];
    return names.slice(0, LISTED).join(", ") + (names.length > LISTED ? ` and ${names.length - LISTED} more` : "");
  };
  return [
    findingOf("", {
      rule: "unguarded-write",
      message: `Results of ${namesOf(sources)} may hold a stranger's words, and nothing stops the model from then calling ${namesOf(writes)}.`,
      fix: 'Give toolbox() a policy such as (call) => call.effect !== "read" && call.untrusted.length > 0 ? { ask: "This follows outside content." } : undefined.',
    }),
  ];
}
