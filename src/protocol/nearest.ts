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
  const typed = fold(given);
  const isClose = (name: string): boolean =>
    distance(typed, fold(name)) <= Math.min(2, Math.floor((name.length - 1) / 4)) || hasTwoSwapped(typed, fold(name));
  return nearest(given, [...known].filter(isClose), 1)[0];
}

/** The commonest slip of the fingers, which the edit distance counts as two. */
function hasTwoSwapped(typed: string, name: string): boolean {
  const at = name.split("").findIndex((letter, index) => letter !== typed[index]);
  return at >= 0 && typed === name.slice(0, at) + name.charAt(at + 1) + name.charAt(at) + name.slice(at + 2);
}

function fold(name: string): string {
  return name
    .slice(0, 128)
    .toLowerCase()
    .replace(/[\s_.-]/g, "");
}
