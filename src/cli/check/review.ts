import type { Entry, Inventory } from "../../core.js";
import { type Provider, WIRES } from "../wires.js";
import { type Fault, type Finding, findingOf, OPTIONAL_RULES, type Rule, RULES } from "./finding.js";
import { Outline } from "./outline.js";
import { actorFaults, lacksActor } from "./rules/actor.js";
import { departureFaults } from "./rules/departures.js";
import { descriptionFaults } from "./rules/description.js";
import { exampleFaults, sampleFaults } from "./rules/examples.js";
import { hiddenCharacterFaults } from "./rules/hidden-characters.js";
import { parameterFaults } from "./rules/parameters.js";
import { providerFaults, requestFindings } from "./rules/providers.js";
import { schemaFaults } from "./rules/schema.js";
import { secretFaults } from "./rules/secrets.js";
import { similarTools } from "./rules/similar-tools.js";

export type { Finding };

export type ReviewOptions = {
  /** The default is all of them. */
  providers?: readonly Provider[];
  /** Apply the optional rules too. */
  everyRule?: boolean;
};

/** Reviews every tool of a toolbox, deferred and disabled ones too. No tool runs. */
export async function reviewTools(inventory: Inventory, options: ReviewOptions = {}): Promise<Finding[]> {
  const { providers = Object.keys(WIRES) as Provider[], everyRule = false } = options;
  const entries = [...inventory.entries.values()];
  const hasNoActor = lacksActor(inventory);
  const findings: Finding[] = [];
  for (const entry of entries) {
    const faults = [
      ...ownFaults(entry),
      ...(await exampleFaults(entry)),
      ...providerFaults(entry.spec, providers, everyRule),
      ...(hasNoActor ? actorFaults(entry) : []),
    ];
    for (const fault of faults) findings.push(findingOf(entry.spec.name, fault));
  }
  const alwaysOffered = inventory.listed.entries.filter(({ tool }) => !tool.enabled).map(({ spec }) => spec);
  const all = [
    ...findings,
    ...similarTools(entries.map(({ spec }) => spec)),
    ...requestFindings(alwaysOffered, providers),
  ];
  const places = new Map(entries.map(({ spec }, index) => [spec.name, index]));
  const placeOf = ({ tool, rule }: Finding): number =>
    (places.get(tool) ?? entries.length) * RULES.length + RULES.indexOf(rule as Rule);
  return all
    .filter(({ rule }) => everyRule || !OPTIONAL_RULES.includes(rule as Rule))
    .sort((one, other) => placeOf(one) - placeOf(other));
}

function* ownFaults(entry: Entry): Generator<Fault> {
  const { spec, tool } = entry;
  const outline = new Outline(spec.inputSchema);
  yield* descriptionFaults(spec);
  yield* parameterFaults(spec, outline);
  yield* departureFaults(spec);
  yield* schemaFaults(outline);
  yield* sampleFaults(outline);
  yield* secretFaults(entry, outline);
  yield* hiddenCharacterFaults("The name", spec.name);
  yield* hiddenCharacterFaults("The description", spec.description);
  yield* hiddenCharacterFaults("The schema", spec.inputSchema, true);
  yield* hiddenCharacterFaults("The output schema", spec.outputSchema);
  yield* hiddenCharacterFaults("An example", spec.examples);
  yield* hiddenCharacterFaults("The text of the instructions", tool.instructions);
}
