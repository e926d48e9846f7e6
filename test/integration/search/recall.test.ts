import { expect, test } from "vitest";
import { LONG, sampleOf } from "../../support/long.js";
import { requireProgram } from "../../support/programs.js";
import { readCorpus } from "../../support/shared-data.js";
import { bfclQueries, bfclTools, type Embed, type Entry, firstSentence, recall } from "./catalogues.js";
import { MCP_QUERIES } from "./mcp-queries.js";

async function reaches(least: number, measured: Promise<number>): Promise<void> {
  const percentage = await measured;
  console.log(`${expect.getState().currentTestName}: ${percentage.toFixed(1)}%`);
  expect(percentage).toBeGreaterThanOrEqual(least);
}

/** One tool a name, without the schemas, some of which are invalid. */
function mcpTools(): Entry[] {
  const rows = readCorpus<{ name: string; description?: string }>("mcp-tools.jsonl");
  const described = rows.filter(({ name, description }) => description?.trim() && /^[\w.-]{1,64}$/.test(name));
  return [...new Map(described.map(({ name, description = "" }) => [name, { name, description }])).values()];
}

test("words alone find a relevant BFCL tool", () => reaches(89, recall(bfclTools(), bfclQueries())));

test("names and one-line descriptions are enough for most queries", () => {
  const brief = bfclTools().map(({ name, description }) => ({ name, description: firstSentence(description) }));
  return reaches(82, recall(brief, bfclQueries()));
});

function recallOnMcp(embed?: Embed): Promise<number> {
  const tools = mcpTools();
  const names = tools.map(({ name }) => name);
  const queries = MCP_QUERIES.map(([query, pattern]) => ({
    query,
    relevant: names.filter((name) => pattern.test(name)),
  }));
  return recall(tools, queries, embed);
}

test("short queries find the tools of real MCP servers", () => reaches(85, recallOnMcp()));

test("an MCP tool's description finds it by its name alone", () => {
  const tools = mcpTools();
  const queries = tools.map(({ name, description }) => ({ query: firstSentence(description), relevant: [name] }));
  return reaches(
    80,
    recall(
      tools.map(({ name }) => ({ name, description: "-" })),
      queries,
    ),
  );
});

type Extractor = (text: string, options: { pooling: "mean" }) => Promise<{ data: Float32Array }>;
type Transformers = { pipeline(task: string, model: string, options: object): Promise<Extractor> };

async function localModel(): Promise<Embed> {
  const transformers = requireProgram("@huggingface/transformers") as Transformers;
  const options = { dtype: "q8", session_options: { intraOpNumThreads: 1 } };
  const extract = await transformers.pipeline("feature-extraction", "Xenova/all-MiniLM-L6-v2", options);
  // One at a time, since a batch is padded to its longest text.
  return async (texts) => {
    const vectors = [];
    for (const text of texts) vectors.push((await extract(text, { pooling: "mean" })).data);
    return vectors;
  };
}

test("real embeddings find more", async () => {
  const queries = sampleOf(bfclQueries());
  const sought = new Set(queries.flatMap(({ relevant }) => relevant));
  const tools = bfclTools().filter(({ name }) => LONG || sought.has(name));
  await reaches(92, recall(tools, queries, await localModel()));
});

test.runIf(LONG)("real embeddings find more of the MCP tools", async () =>
  reaches(90, recallOnMcp(await localModel())),
);
