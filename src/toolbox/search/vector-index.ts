import { SetupError } from "../../protocol/errors.js";
import type { ToolSpec } from "../../protocol/spec.js";
import { toolText } from "./tool-text.js";

/** Gives one vector for each text, in order and all of one length. Give it to a toolbox to search by meaning too. */
export type Embed = (texts: string[]) => Promise<readonly ArrayLike<number>[]>;

// Within what the hosted embedding services take in one request.
const BATCH = 64;
const LONGEST_TEXT = 1_000;

// Kept by identity, so that toolboxes made from one another do not embed their common tools again.
const shelves = new WeakMap<Embed, Shelf>();
type Shelf = { vectors: WeakMap<ToolSpec, Float32Array>; turn: Promise<unknown> };

/** Scores tools by how near they are to a query in meaning. */
export class VectorIndex {
  readonly #specs: readonly ToolSpec[];
  readonly #embed: Embed;
  #vectors: Promise<Float32Array[]> | undefined;

  constructor(specs: readonly ToolSpec[], embed: Embed) {
    this.#specs = specs;
    this.#embed = embed;
  }

  /** The cosine of the query with each tool, by position. */
  async score(query: string): Promise<Float64Array> {
    this.#vectors ??= embedTools(this.#specs, this.#embed).catch((error: unknown) => {
      this.#vectors = undefined;
      throw error;
    });
    const vectors = await this.#vectors;
    const [wanted] = await unitVectors([query], this.#embed);
    return new Float64Array(vectors.map((vector) => dot(vector, wanted!)));
  }
}

function embedTools(specs: readonly ToolSpec[], embed: Embed): Promise<Float32Array[]> {
  const shelf: Shelf = shelves.get(embed) ?? { vectors: new WeakMap(), turn: Promise.resolve() };
  shelves.set(embed, shelf);
  const fill = async (): Promise<Float32Array[]> => {
    const missing = specs.filter((spec) => !shelf.vectors.has(spec));
    for (let start = 0; start < missing.length; start += BATCH) {
      const batch = missing.slice(start, start + BATCH);
      const vectors = await unitVectors(batch.map(embeddedText), embed);
      batch.forEach((spec, position) => shelf.vectors.set(spec, vectors[position]!));
    }
    return specs.map((spec) => shelf.vectors.get(spec)!);
  };
  return (shelf.turn = shelf.turn.then(fill, fill));
}

function embeddedText(spec: ToolSpec): string {
  const { name, description, parameters } = toolText(spec);
  const words = name.replace(/(?<=\p{Ll})(?=\p{Lu})|[_.-]+/gu, " ");
  return `${words}: ${description} ${parameters}`.slice(0, LONGEST_TEXT).toWellFormed().trim();
}

async function unitVectors(texts: string[], embed: Embed): Promise<Float32Array[]> {
  const count = texts.length;
  const vectors = await embed(texts);
  if (!Array.isArray(vectors) || vectors.length !== count) {
    throw new SetupError(`"embed" was given ${count} text(s) and must return an array with one vector for each.`);
  }
  return vectors.map((numbers: ArrayLike<number> | undefined) => {
    const vector = Float32Array.from(numbers ?? []);
    const length = Math.sqrt(dot(vector, vector));
    if (vector.length === 0 || !Number.isFinite(length)) {
      throw new SetupError(`"embed" must return each vector as an array of finite numbers.`);
    }
    return length === 0 ? vector : vector.map((value) => value / length);
  });
}

function dot(a: Float32Array, b: Float32Array): number {
  if (a.length !== b.length) {
    throw new SetupError(`"embed" returned vectors of ${a.length} and ${b.length} numbers. Use one model.`);
  }
  let sum = 0;
  for (let at = 0; at < a.length; at++) sum += a[at]! * b[at]!;
  return sum;
}
