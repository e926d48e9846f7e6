import SearchableMap from "minisearch/SearchableMap";
import { SYNONYMS } from "./synonyms.js";
import { type Terms, termsOf } from "./terms.js";
import type { ToolText } from "./tool-text.js";

const FIELD_WEIGHTS = { name: 2.5, description: 1.25, parameters: 0.75 };
// BM25's k1 and b.
const SATURATION = 1.5;
const LENGTH_EFFECT = 0.5;
// What a match counts for, against the word itself.
const SHARES = { spacing: 0.7, synonym: 0.65, near: 0.5, phrase: 0.3 };
const SHORTEST_NEAR_WORD = 4;

/** The tools that hold a term, by position, and the term's weighted count in each. */
type Postings = { tools: number[]; counts: number[] };
type Match = [postings: Postings | undefined, share: number];

/**
 * BM25F over MiniSearch's radix tree. MiniSearch's own scoring makes several objects for each tool that shares a word
 * with the query, which is too slow for a sentence over thousands of tools.
 */
export class WordIndex {
  readonly #words: SearchableMap<Postings>;
  readonly #pairs = new Map<string, Postings>();
  readonly #size: number;

  constructor(texts: readonly ToolText[]) {
    this.#size = texts.length;
    const fields = (["name", "description", "parameters"] as const).map((field) => {
      const terms = texts.map((text) => termsOf(text[field], field !== "parameters"));
      const averageLength = terms.reduce((sum, { words }) => sum + words.length, 0) / terms.length || 1;
      return { terms, averageLength, weight: FIELD_WEIGHTS[field] };
    });
    const words = new Map<string, Postings>();
    for (let tool = 0; tool < texts.length; tool++) {
      for (const field of fields) {
        const terms: Terms = field.terms[tool]!;
        const weight = field.weight / (1 - LENGTH_EFFECT + (LENGTH_EFFECT * terms.words.length) / field.averageLength);
        for (const word of terms.words) post(words, word, tool, weight);
        for (const pair of terms.pairs) post(this.#pairs, pair, tool, weight);
      }
    }
    this.#words = SearchableMap.from(words);
  }

  /** Each tool's score, by position: 0 if it shares nothing with the query. */
  score(query: string): Float64Array {
    const { words, pairs } = termsOf(query, true);
    const scores = new Float64Array(this.#size);
    const credits = new Float64Array(this.#size);
    for (const word of new Set(words)) this.#credit(this.#readingsOf(word), scores, credits);
    for (const pair of new Set(pairs)) {
      this.#credit(
        [
          [this.#pairs.get(pair), SHARES.phrase],
          [this.#words.get(pair), SHARES.spacing],
        ],
        scores,
        credits,
      );
    }
    return scores;
  }

  /** The word itself first, then what it may stand for. */
  #readingsOf(word: string): Match[] {
    const exact = this.#words.get(word);
    const matches: Match[] = [
      [exact, 1],
      [this.#pairs.get(word), SHARES.spacing],
    ];
    for (const synonym of SYNONYMS.get(word) ?? []) matches.push([this.#words.get(synonym), SHARES.synonym]);
    if (word.length < SHORTEST_NEAR_WORD || /^\d/.test(word)) return matches;

    // Either side may abbreviate: "auth" and "authenticate".
    const near: (Postings | undefined)[] = [...this.#words.atPrefix(word).values()];
    for (let end = SHORTEST_NEAR_WORD; end < word.length; end++) near.push(this.#words.get(word.slice(0, end)));
    if (!exact && word.length > SHORTEST_NEAR_WORD) {
      for (const [postings] of this.#words.fuzzyGet(word, 1).values()) near.push(postings);
    }
    for (const postings of near) if (postings !== exact) matches.push([postings, SHARES.near]);
    return matches;
  }

  /** Adds each tool's best match for one term of the query. `credits` is scratch space, all zero before and after. */
  #credit(matches: Match[], scores: Float64Array, credits: Float64Array): void {
    for (const [postings, share] of matches) {
      if (!postings) continue;
      const { tools, counts } = postings;
      // A rare stand-in for a common word must not outweigh the word.
      const holders = Math.max(tools.length, matches[0]?.[0]?.tools.length ?? 0);
      const worth = share * Math.log(1 + (this.#size - holders + 0.5) / (holders + 0.5));
      for (let at = 0; at < tools.length; at++) {
        const tool = tools[at]!;
        credits[tool] = Math.max(credits[tool]!, (worth * counts[at]!) / (counts[at]! + SATURATION));
      }
    }
    for (const [postings] of matches) {
      for (const tool of postings?.tools ?? []) {
        scores[tool]! += credits[tool]!;
        credits[tool] = 0;
      }
    }
  }
}

function post(index: Map<string, Postings>, term: string, tool: number, weight: number): void {
  const postings = index.get(term);
  if (!postings) {
    index.set(term, { tools: [tool], counts: [weight] });
  } else if (postings.tools.at(-1) === tool) {
    postings.counts[postings.counts.length - 1]! += weight;
  } else {
    postings.tools.push(tool);
    postings.counts.push(weight);
  }
}
