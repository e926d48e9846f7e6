import { SetupError } from "../../protocol/errors.js";
import type { ToolSpec } from "../../protocol/spec.js";
import { toolText } from "./tool-text.js";
import { type Embed, VectorIndex } from "./vector-index.js";
import { WordIndex } from "./word-index.js";

export type { Embed };

const LONGEST_QUERY = 2_000;
// Word scores are scaled so that the best is this, then added to cosines.
const WORD_WEIGHT = 0.3;

/** Finds tools by the words of a query and, given `embed`, by its meaning. */
export class SearchIndex {
  readonly #specs: readonly ToolSpec[];
  readonly #positions: Map<string, number>;
  readonly #words: WordIndex;
  readonly #vectors: VectorIndex | undefined;

  constructor(specs: readonly ToolSpec[], embed?: Embed) {
    this.#specs = specs;
    this.#positions = new Map(specs.map(({ name }, position) => [name, position]));
    this.#words = new WordIndex(specs.map(toolText));
    this.#vectors = embed && new VectorIndex(specs, embed);
  }

  /** The best matches among the allowed tools, best first. Equal matches keep the toolbox's order. */
  async search(query: string, limit: number, allowed: (spec: ToolSpec) => boolean): Promise<ToolSpec[]> {
    if (typeof query !== "string") throw new SetupError(`A search needs a query string, but got ${typeof query}.`);
    if (!(Number.isInteger(limit) || limit === Infinity) || limit < 0) {
      throw new SetupError(`A search's "limit" must be a whole number, 0 or more, but is ${String(limit)}.`);
    }
    const text = query.trimStart().slice(0, LONGEST_QUERY).trimEnd().toWellFormed();
    if (text === "" || limit === 0 || this.#specs.length === 0) return [];

    const scores = this.#words.score(text);
    if (this.#vectors) blend(scores, await this.#vectors.score(text));
    const named = this.#positions.get(text);
    if (named !== undefined) scores[named] = Number.MAX_VALUE;
    return best(scores, limit, (position) => allowed(this.#specs[position]!)).map((position) => this.#specs[position]!);
  }
}

function blend(scores: Float64Array, cosines: Float64Array): void {
  const top = scores.reduce((a, b) => Math.max(a, b), Number.MIN_VALUE);
  scores.forEach((score, position) => {
    scores[position] = (score / top) * WORD_WEIGHT + Math.max(cosines[position]!, 0);
  });
}

/** Positions of the highest scores above zero. Those below the cut are neither sorted nor asked about. */
function best(scores: Float64Array, limit: number, allowed: (position: number) => boolean): number[] {
  const cut = (positions: number[]): number[] => positions.sort((a, b) => scores[b]! - scores[a]!).slice(0, limit);
  let kept: number[] = [];
  let floor = 0;
  for (let position = 0; position < scores.length; position++) {
    if (scores[position]! <= floor || !allowed(position)) continue;
    if (kept.push(position) < 2 * limit) continue;
    kept = cut(kept);
    floor = scores[kept.at(-1)!]!;
  }
  return cut(kept);
}
