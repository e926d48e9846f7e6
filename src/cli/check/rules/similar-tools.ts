import type { ToolSpec } from "../../../protocol/spec.js";
import { type Finding, findingOf } from "../finding.js";
import { meaningOf, MOST_READ, quote, spaced } from "../words.js";

const ALIKE = 0.6;
const MOST_COMPARED = 20;
// Search passes over these, and they can be all that tells "copy to" from "copy from".
const DIRECTIONS = /\b(to|from|into|by|my|your|and|or)\b/gi;

/** Tools are put in groups by their words, so that not every pair has to be compared. */
export function* similarTools(specs: readonly ToolSpec[]): Generator<Finding> {
  const byDescription = new Map<string, ToolSpec>();
  const byName = new Map<string, { spec: ToolSpec; words: Set<string> }[]>();
  const keyOf = (text: string, words = meaningOf(text)): string => [words, text.match(DIRECTIONS)].join("|");
  const fix = "Merge the two, or say in each description when to use it and not the other.";
  for (const spec of specs) {
    const meaning = meaningOf(spec.description);
    const words = new Set(meaning);
    if (words.size === 0) continue;
    const signs = spec.description.match(/[+#<>=%$€£]/g)?.join();
    const description = [keyOf(spec.description, meaning).toLowerCase(), signs, spec.description.slice(MOST_READ)].join(
      "|",
    );
    const name = keyOf(spaced(spec.name).replace(/ ?(v ?\d+|(?<=[a-z]) ?2)$/, ""));
    const namesakes = byName.get(name) ?? [];
    const same = byDescription.get(description);
    const twin = same && (same.description === spec.description || !differInNumber(same, spec)) ? same : undefined;
    const near = namesakes.find(
      (other) =>
        overlap(words, other.words) >= ALIKE &&
        !differInNumber(other.spec, spec) &&
        !spec.description.includes(other.spec.name) &&
        !other.spec.description.includes(spec.name),
    );
    const other = twin ?? near?.spec;
    if (other) {
      const what = twin
        ? "Its description says the same as that"
        : "Its name and description say much the same as those";
      yield findingOf(spec.name, { rule: "similar-tools", message: `${what} of ${quote(other.name)}.`, fix });
    }
    if (!same) byDescription.set(description, spec);
    if (namesakes.length < MOST_COMPARED) byName.set(name, [...namesakes, { spec, words }]);
  }
}

/** Stems hide what tells get_order from get_orders. */
function differInNumber(one: ToolSpec, other: ToolSpec): boolean {
  const plurals = ({ name }: ToolSpec): number => spaced(name).match(/[^s ]s\b/g)?.length ?? 0;
  return plurals(one) !== plurals(other);
}

function overlap(some: ReadonlySet<string>, others: ReadonlySet<string>): number {
  const shared = [...some].filter((word) => others.has(word)).length;
  return shared / (some.size + others.size - shared);
}
