import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { tool, toolbox } from "toolhaft";
import { codeMode } from "toolhaft/code";
import { mcpTools } from "toolhaft/mcp";
import { openApiTools } from "toolhaft/openapi";
import { expect, test } from "vitest";
import { listed, remote } from "../../mcp/remote.js";
import { documentOf, load } from "../../openapi/api.js";
import { folderWith, ROOT } from "../../support/command.js";
import { LONG } from "../../support/long.js";
import { readCorpus } from "../../support/shared-data.js";
import { GITHUB, peerPath } from "../openapi/peers.js";

type Member = Parameters<typeof toolbox>[0][number];

const EXPORT = "\nexport {};\n";

function declarationsOf(members: readonly Member[]): string {
  const [spec] = codeMode(toolbox(members), { limits: { declarationChars: Infinity } }).specs();
  return spec!.description.slice(spec!.description.indexOf("declare const tools"));
}

function faultsIn(sources: readonly string[]): string {
  const compilerOptions = { strict: true, noEmit: true, types: [], lib: ["es2023"] };
  const files = Object.fromEntries(sources.map((source, index) => [`${index}.ts`, source + EXPORT]));
  const folder = folderWith({ ...files, "tsconfig.json": JSON.stringify({ compilerOptions }) });
  const { status, stdout } = spawnSync(
    process.execPath,
    [join(ROOT, "node_modules/typescript/bin/tsc"), "-p", folder],
    { encoding: "utf8" },
  );
  return status === 0 ? "" : `tsc failed: ${stdout.slice(0, 3000)}`;
}

const toolWith = (input: object, fields: object = {}): Member =>
  tool({ name: "t", description: "A tool.", input, execute: () => 0, ...fields });
const nodeOf = (ref: object): object => ({ type: "object", properties: { left: ref, right: ref } });

test("the declarations of real MCP tools compile", async () => {
  const tools = readCorpus<{ name: string }>("mcp-tools.jsonl").map((row, index) => ({
    ...row,
    name: `${row.name}_${index}`,
  }));
  const { client } = await remote("2025-11-25", { list: () => ({ tools }) });
  const source = declarationsOf(await mcpTools(client));
  expect(source.match(/^ {2}[^/]*?\(input\??: /gm)).toHaveLength(2595);
  expect(faultsIn([source])).toBe("");
});

const DOCUMENTS = ["figma.yaml", "netlify.yaml"].map((name) => join(ROOT, "../shared/corpus/openapi", name));

test.for([...DOCUMENTS, ...(LONG ? [peerPath(GITHUB)] : [])])(
  "the declarations of %s compile, with return types",
  async (file) => {
    const tools = await openApiTools(readFileSync(file, "utf8"), { baseUrl: "http://127.0.0.1" });
    const source = declarationsOf(tools);
    expect(source.match(/Promise<\{/g)?.length).toBeGreaterThan(30);
    expect(faultsIn([source])).toBe("");
  },
);

test("an imported tool has its documented result, unless the host has a toModel of its own", async () => {
  const schema = { type: "object", properties: { n: { type: "number" } }, required: ["n"] };
  const { client } = await remote("2025-11-25", { list: () => ({ tools: [listed("op", { outputSchema: schema })] }) });
  const document = documentOf("get /", { responses: { 200: { content: { "application/json": { schema } } } } });
  const own = { toModel: () => "Done." };
  const [[mcp], [api]] = [await mcpTools(client), (await load(document)).tools];
  const rewritten = [
    await mcpTools(client, { override: () => own }),
    (await load(document, { override: () => own })).tools,
  ];
  const tools = [mcp!, api!.with({ timeout: 1 }), api!.with(own), ...rewritten.flat()];
  expect(tools.map((each) => /Promise<(.*)>/.exec(declarationsOf([each]))?.[1])).toEqual([
    "{ n: number } | string",
    "{ n: number }",
    "unknown",
    "unknown",
    "unknown",
  ]);
});

test("the types accept what the schema does, and refuse what it does not", () => {
  const properties = {
    kind: { enum: ["a", 1, null] },
    list: { type: "array", items: { type: ["string", "integer"] } },
    pair: { type: "array", prefixItems: [{ const: -1 }, { type: "boolean" }] },
    "a-b": { type: "object", additionalProperties: { type: "number" } },
    tree: { $ref: "#/$defs/node" },
    both: {
      allOf: [{ properties: { a: { type: "string" } }, required: ["a"] }, { properties: { b: { type: "string" } } }],
    },
  };
  const input = { type: "object", properties, required: ["kind"], $defs: { node: nodeOf({ $ref: "#/$defs/node" }) } };
  const good =
    '{ kind: 1, list: ["a", 1], pair: [-1, true], "a-b": { x: 1 }, tree: { left: { right: {} } }, both: { a: "", b: "" } }';
  const bad = [
    "",
    "{ kind: 2 }",
    "{ kind: 1, list: [true] }",
    "{ kind: 1, pair: [1, true] }",
    '{ kind: 1, "a-b": { x: "" } }',
    '{ kind: 1, both: { b: "" } }',
    "{ kind: 1, tree: 1 }",
  ];
  const uses = [`tools.new(${good});`, ...bad.map((each) => `// @ts-expect-error\ntools.new(${each});`)];
  expect(faultsIn([[declarationsOf([toolWith(input, { name: "new" })]), ...uses].join("\n")])).toBe("");
});

test("no text of a tool's author leaves its comment or its string", () => {
  const pieces = [
    "*/",
    "/*",
    "*",
    "/",
    "\n",
    "\r",
    "\u2028",
    "\u0085",
    "\\",
    '"',
    "`",
    "${",
    "}",
    "; evil(): void; ",
    "// @ts-nocheck",
  ];
  const texts = fc.sample(fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 6 }), {
    seed: 18,
    numRuns: 200,
  });
  const sources = [...texts.map((each) => each.join("")), "*/ evil(): void; /*"].map((text) => {
    const input = { type: "object", properties: { [text]: { description: text, default: text, enum: [text] } } };
    const check = `const only: Record<keyof typeof tools, 1> = { t: 1 };\ntools.t(${JSON.stringify({ [text]: text }).replaceAll("\u2028", "\\u2028")});`;
    return `${declarationsOf([toolWith(input, { description: `A ${text}` })])}\n${check}`;
  });
  expect(faultsIn(sources)).toBe("");
});

test("a small schema that stands for an enormous type gives a short one", () => {
  const levels = Array.from({ length: 40 }, (_, level) => [
    `n${level}`,
    level < 39 ? nodeOf({ $ref: `#/$defs/n${level + 1}` }) : {},
  ]);
  const source = declarationsOf([toolWith({ ...nodeOf({ $ref: "#/$defs/n0" }), $defs: Object.fromEntries(levels) })]);
  expect(source.length).toBeLessThan(10_000);
  expect(faultsIn([source])).toBe("");
});
