import { readFileSync } from "node:fs";

// Public corpora live beside the checkout, not in it. Only integration tests and benchmarks read them.
const SHARED = new URL("../../../shared/", import.meta.url);

export function readCases<Case>(name: string): Case[] {
  return JSON.parse(readFileSync(new URL(`cases/${name}`, SHARED), "utf8")) as Case[];
}

export function readCorpus<Row>(name: string): Row[] {
  const lines = readFileSync(new URL(`corpus/${name}`, SHARED), "utf8")
    .trimEnd()
    .split("\n");
  return lines.map((line) => JSON.parse(line) as Row);
}
