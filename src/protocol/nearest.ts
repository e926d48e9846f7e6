import { distance } from "fastest-levenshtein";

/** The `count` names most like `sent`, best first. A name that holds it, or that it holds, counts as nearer. */
export function nearest(sent: string, names: Iterable<string>, count: number): string[] {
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

/** The known name that `given` is a misspelling of, if any. Short names get less slack, or every word would be one. */
export function misspellingOf(given: string, known: Iterable<string>): string | undefined {
  const isClose = (name: string): boolean =>
    distance(fold(given), fold(name)) <= Math.min(2, Math.floor((name.length - 1) / 4));
  return nearest(given, [...known].filter(isClose), 1)[0];
}

function fold(name: string): string {
  return name
    .slice(0, 128)
    .toLowerCase()
    .replace(/[\s_.-]/g, "");
}
