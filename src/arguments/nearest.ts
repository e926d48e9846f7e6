import { distance } from "fastest-levenshtein";

/** The `count` names most like `sent`, best first. A name that holds it, or that it holds, counts as nearer. */
export function nearest(sent: string, names: Iterable<string>, count: number): string[] {
  const fold = (name: string): string =>
    name
      .slice(0, 128)
      .toLowerCase()
      .replace(/[\s_.-]/g, "");
  const wanted = fold(sent);
  return Array.from(names, (name) => {
    const folded = fold(name);
    const related = Math.min(folded.length, wanted.length) > 2 && (folded.includes(wanted) || wanted.includes(folded));
    return { name, gap: distance(wanted, folded) / (Math.max(wanted.length, folded.length, 1) * (related ? 3 : 1)) };
  })
    .sort((a, b) => a.gap - b.gap)
    .slice(0, count)
    .map(({ name }) => name);
}
