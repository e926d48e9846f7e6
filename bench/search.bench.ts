import { bfclQueries, bfclTools, type Embed, searcher } from "../test/integration/search/catalogues.js";
import { measure, report } from "./measure.js";

const SIZE = 10_000;
const corpus = bfclTools();
const entries = Array.from({ length: SIZE }, (_, position) => {
  const entry = corpus[position % corpus.length]!;
  return { ...entry, name: `${entry.name.slice(0, 56)}_${position}` };
});
const sentences = bfclQueries().map(({ query }) => query);
const keywords = corpus.map(({ description }) => description.split(" ").slice(0, 4).join(" "));

// A stand-in of MiniLM's width that costs nothing, so that only the search is timed.
const vectors = Array.from({ length: 97 }, () => Float32Array.from({ length: 384 }, Math.random));
const embed: Embed = async (texts) => texts.map((text) => vectors[text.length % vectors.length]!);

const byWords = searcher(entries);
const blended = searcher(entries, embed);
const started = performance.now();
await byWords("weather");
const indexing = performance.now() - started;

function asking(search: typeof byWords, queries: string[]): (count: number) => Promise<void> {
  let next = 0;
  return async (count) => {
    let found = 0;
    for (let done = 0; done < count; done++) found += (await search(queries[(next += 37) % queries.length]!)).length;
    if (found === 0) throw new Error("The search found nothing.");
  };
}

const times = await measure({
  "Four words": asking(byWords, keywords),
  "A user's request": asking(byWords, sentences),
  "A user's request, with vectors of 384 numbers": asking(blended, sentences),
  "A query of 10 MB": asking(byWords, [sentences.join(" ").repeat(30).slice(0, 10_000_000)]),
});
report(`Tool search over ${SIZE.toLocaleString("en")} tools`, [
  ...Object.entries(times).map(([query, microseconds]) => ({ Query: query, Milliseconds: microseconds / 1000 })),
  { Query: "The first, which builds the index", Milliseconds: indexing },
]);
