import SearchableMap from "minisearch/SearchableMap";
import { termsOf } from "./terms.js";
import type { ToolText } from "./tool-text.js";

export const P = { name: 3, description: 1.5, parameters: 0.5, k: 2, b: 0.6, near: 0.4, known: 0.2, q: 0.5, num: 0.3, prefix: 4, back: 0.3 };

/** The tools that hold a term, by position, and how strongly each holds it. */
type Postings = { tools: number[]; strengths: number[] };

export class WordIndex {
  readonly #postings = new SearchableMap<Postings>();
  readonly #size: number;

  constructor(texts: readonly ToolText[]) {
    this.#size = texts.length;
    const counts = texts.map(() => new Map<string, number>());
    for (const field of ["name", "description", "parameters"] as const) {
      const lists = texts.map((text) => termsOf(text[field]));
      const average = lists.reduce((sum, terms) => sum + terms.length, 0) / lists.length;
      lists.forEach((terms, tool) => {
        const weight = P[field] / (1 - P.b + (P.b * terms.length) / average);
        for (const term of terms) counts[tool]!.set(term, (counts[tool]!.get(term) ?? 0) + weight);
      });
    }
    counts.forEach((terms, tool) => {
      for (const [term, count] of terms) {
        const postings = this.#postings.fetch(term, () => ({ tools: [], strengths: [] }));
        postings.tools.push(tool);
        postings.strengths.push(count / (count + P.k));
      }
    });
  }

  score(query: string): Float64Array {
    const scores = new Float64Array(this.#size);
    const counts = new Map<string, number>();
    for (const term of termsOf(query)) counts.set(term, (counts.get(term) ?? 0) + 1);
    for (const [term, count] of counts) {
      const weight = count ** P.q * (/^\d/.test(term) ? P.num : 1);
      const exact = this.#postings.get(term);
      const add = ({ tools, strengths }: Postings, share: number): void => {
        const n = Math.max(tools.length, exact?.tools.length ?? 0);
        const rarity = Math.log(1 + (this.#size - n + 0.5) / (n + 0.5));
        for (let at = 0; at < tools.length; at++) scores[tools[at]!]! += weight * share * rarity * strengths[at]!;
      };
      if (exact) add(exact, 1);
      if (term.length < P.prefix || /^\d/.test(term)) continue;
      for (const [other, postings] of this.#postings.atPrefix(term)) if (other !== term) add(postings, exact ? P.known : P.near);
      for (let end = P.prefix; end < term.length; end++) { const p = this.#postings.get(term.slice(0, end)); if (p) add(p, P.back); }
      if (!exact && term.length > 4) for (const [, [postings]] of this.#postings.fuzzyGet(term, 1)) add(postings, P.near);
    }
    return scores;
  }
}
