// Draws findings of `toolhaft check` on real MCP servers' tools, for someone to read and label.
// After a build: node --import toolhaft/register scripts/sample-findings.ts [--size 100] [--seed 1] [--rule NAME]
// --bfcl takes the Berkeley tools instead, each alone, for rules that the servers seldom meet.
import { createHash } from "node:crypto";
import { parseArgs } from "node:util";
import { Client } from "@modelcontextprotocol/client";
import { OPTIONAL_RULES } from "../src/cli/check/finding.js";
import { readListing } from "../src/cli/check/read-listing.js";
import { type Finding, reviewTools } from "../src/cli/check/review.js";
import { memberAt, stepsOf } from "../src/schema/subschemas.js";
import { readCorpus } from "../test/support/shared-data.js";

type Row = { server: string; name: string; description?: string; inputSchema: unknown };
type Found = Finding & { server: string; row: Row | undefined };

const text = { type: "string" } as const;
const { values } = parseArgs({ options: { size: text, seed: text, rule: text, bfcl: { type: "boolean" } } });
const { size = "100", seed = "1", rule: onlyRule } = values;

const corpus = values.bfcl
  ? readCorpus<Row & { parameters: unknown }>("search-tools.jsonl").map(({ name, description, parameters }) => ({
      server: name,
      name,
      description,
      inputSchema: parameters,
    }))
  : readCorpus<Row>("mcp-tools.jsonl");

const servers = new Map<string, Row[]>();
for (const row of corpus) servers.set(row.server, [...(servers.get(row.server) ?? []), row]);

// No tool is called, so the client needs no connection.
const client = new Client({ name: "sample-findings", version: "1" });
const found: Found[] = [];
for (const [server, rows] of servers) {
  const { inventory, findings } = readListing(client, rows);
  const everyRule = OPTIONAL_RULES.some((rule) => rule === onlyRule);
  for (const finding of [...findings, ...(await reviewTools(inventory!, { everyRule }))]) {
    found.push({ ...finding, server, row: rows.find(({ name }) => name === finding.tool) });
  }
}

for (const rule of new Set(found.map((finding) => finding.rule))) {
  console.log(`${String(found.filter((finding) => finding.rule === rule).length).padStart(6)} ${rule}`);
}
console.log(`${String(found.length).padStart(6)} findings on ${servers.size} servers\n`);

// An order by hash is random, and keeps a finding's place when a rule changes what else is found.
const lotOf = ({ server, tool, rule, path, message }: Found): string =>
  createHash("sha256").update([seed, server, tool, rule, path, message].join("\n")).digest("hex");
const drawn = found
  .filter(({ rule }) => onlyRule === undefined || rule === onlyRule)
  .map((finding) => ({ finding, lot: lotOf(finding) }))
  .sort((one, other) => (one.lot < other.lot ? -1 : 1))
  .slice(0, Number(size));

for (const [index, { finding }] of drawn.entries()) {
  const { rule, server, tool, path, message, row } = finding;
  const excerpt = (value: unknown): string => JSON.stringify(value ?? null).slice(0, 240);
  console.log(`${index + 1}. ${rule} | ${server} | ${tool} | ${path}\n   ${message}`);
  console.log(`   description: ${excerpt(row?.description)}`);
  if (path) console.log(`   schema: ${excerpt(memberAt(row?.inputSchema, stepsOf(path.replace(/\/default$/, ""))))}`);
}
