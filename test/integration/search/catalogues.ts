import { tool, toolbox, type ToolboxOptions } from "toolhaft";
import { readCorpus } from "../../support/shared-data.js";

export type Embed = NonNullable<ToolboxOptions["embed"]>;
export type Entry = { name: string; description: string; parameters?: Record<string, unknown> };
export type Query = { query: string; relevant: string[] };

export const bfclTools = (): Entry[] => readCorpus<Entry>("search-tools.jsonl");
export const bfclQueries = (): Query[] => readCorpus<Query>("search-queries.jsonl");

export function firstSentence(text: string): string {
  return text.trim().split(/(?<=\.)\s|\n/)[0]!;
}

/** Searches a toolbox of these tools, and gives the names of the first five. */
export function searcher(entries: Entry[], embed?: Embed): (query: string) => Promise<string[]> {
  const tools = entries.map(({ name, description, parameters }) =>
    tool({ name, description, input: parameters ?? { type: "object" }, deferred: true, execute: () => name }),
  );
  const box = toolbox(tools, { embed });
  return async (query) => (await box.search(query, { limit: 5 })).map(({ name }) => name);
}

/** The percentage of queries with a relevant tool among the first five. */
export async function recall(entries: Entry[], queries: Query[], embed?: Embed): Promise<number> {
  const search = searcher(entries, embed);
  let found = 0;
  for (const { query, relevant } of queries) if ((await search(query)).some((name) => relevant.includes(name))) found++;
  return (100 * found) / queries.length;
}
