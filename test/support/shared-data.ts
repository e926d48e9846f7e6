import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";

// Public corpora live beside the checkout, not in it. Only integration tests and benchmarks read them.
export const SHARED: URL = new URL("../../../shared/", import.meta.url);

export function readCases<Case>(name: string): Case[] {
  return JSON.parse(readFileSync(new URL(`cases/${name}`, SHARED), "utf8")) as Case[];
}

export function readCorpus<Row>(name: string): Row[] {
  const bytes = readFileSync(new URL(`corpus/${name}`, SHARED));
  const lines = (name.endsWith(".gz") ? gunzipSync(bytes) : bytes).toString().trimEnd().split("\n");
  return lines.map((line) => JSON.parse(line) as Row);
}
