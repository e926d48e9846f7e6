import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { folderWith, ROOT, toolhaft } from "../support/command.js";

const GREET = `
import { fromContext, tool, toolbox } from "toolhaft";
export const greet = tool({
  name: "greet", description: "Greet.", inject: { user: fromContext() }, execute: (_, { user }) => "Hello, " + user,
});
`;
const FILES = {
  "tools.ts": GREET,
  "context.json": '{"user":"Ada"}',
  "reply.json": '[{"id":"1","name":"greet","arguments":{}}]',
};
const RUN = "run tools.ts reply.json --context context.json";

test.for<[string, Record<string, string>, string]>([
  [
    "TypeScript that Node cannot strip, with a context function",
    { "context.ts": 'enum Name { Ada = "Ada" }\nexport default async () => ({ user: Name.Ada });' },
    "tools.ts --context context.ts",
  ],
  [
    "JavaScript that imports its tools from another file",
    { "tools.mjs": 'export * from "./greet.mjs"; import "toolhaft/openai";', "greet.mjs": GREET },
    "tools.mjs --context context.json",
  ],
  [
    "a toolbox under a name, not its bare tools",
    { "tools.ts": `${GREET} export const box = toolbox([greet]).provide({ user: "Ada" });` },
    "tools.ts",
  ],
])("where nothing is installed, it loads %s", async ([, files, words]) => {
  const { status, stdout } = await toolhaft(["call", ...words.split(" "), "greet"], {
    cwd: folderWith({ ...FILES, ...files }),
  });
  expect([status, stdout]).toEqual([0, expect.stringContaining("Hello, Ada")]);
});

test.for<[string, Record<string, string | Buffer>, string, string]>([
  ["a missing file", {}, "run tools.ts gone.json", "Cannot read gone.json: there is no such file."],
  [
    "broken JSON",
    { "reply.json": '[\n{"id":"1",}]' },
    RUN,
    "reply.json: it is not JSON. Expected double-quoted property name at line 2, column 11.",
  ],
  ["UTF-16", { "reply.json": Buffer.from("\uFEFF[]", "utf16le") }, RUN, "reply.json: it is not UTF-8"],
  [
    "a syntax error",
    { "tools.ts": "export const = 1;" },
    RUN,
    "Cannot load tools.ts: ParseError: Unexpected token (tools.ts:1:13)",
  ],
  [
    "a module that throws",
    { "tools.ts": '\nthrow new Error("no database");' },
    RUN,
    "Cannot load tools.ts: no database (tools.ts:2)",
  ],
  ["a missing package", { "tools.ts": 'import "@no/such/part";' }, RUN, 'Run "npm install @no/such"'],
  ["a module without tools", { "tools.ts": "export const one = 1;" }, RUN, "tools.ts exports no tools"],
  ["a context that is no object", { "context.json": "[]" }, RUN, "context.json must be an object"],
  [
    "a missing context value",
    {},
    "run tools.ts reply.json",
    'needs the context value "user". Put it in a file, and pass that as --context',
  ],
  ["--pause without a store", {}, `${RUN} --pause`, "Add --store FILE"],
  ["a missing key", {}, "chat tools.ts --model anthropic:any", "Set ANTHROPIC_API_KEY"],
  ["an unknown provider", {}, "chat tools.ts --model gpt", "The providers are openai,"],
])("%s gets one line and status 2", async ([, files, words, message]) => {
  const cwd = folderWith({ ...FILES, ...files });
  const { status, stdout, stderr } = await toolhaft(words.split(" "), { cwd, env: { ANTHROPIC_API_KEY: undefined } });
  expect(stderr).toContain(message);
  expect([status, stdout, stderr.trimEnd().split("\n").length]).toEqual([2, "", 1]);
});

test("a module that can never finish loading is reported", async () => {
  const { status, stderr } = await toolhaft(["list", "tools.ts"], {
    cwd: folderWith({ "tools.ts": "await new Promise(() => {});" }),
  });
  expect([status, stderr]).toEqual([1, "error: A module or a tool waits for a promise that nothing can settle.\n"]);
});

test("a fresh load sees changes in imported files, of either language", () => {
  const cwd = folderWith({
    "tools.ts": `import { tool } from "toolhaft"; import { a } from "./a.js"; import { b } from "./b.mjs";
      export const only = tool({ name: a + b, description: "Nothing.", execute() {} });`,
    "a.ts": 'export const a = "a1";',
    "b.mjs": 'export * from "./c.mjs";',
    "c.mjs": 'export const b = "b1";',
  });
  const program = `
    import { writeFileSync } from "node:fs";
    import { basename } from "node:path";
    import { loadedFiles } from "${pathToFileURL(join(ROOT, "dist/cli/load-module.js")).href}";
    import { loadTools } from "${pathToFileURL(join(ROOT, "dist/cli/load-tools.js")).href}";
    const name = async () => (await loadTools("tools.ts", { fresh: true })).box.specs()[0].name;
    const before = await name();
    writeFileSync("a.ts", 'export const a = "a2";');
    writeFileSync("c.mjs", 'export const b = "b2";');
    console.log(before, await name(), ...loadedFiles().map((path) => basename(path)).sort());`;
  const printed = execFileSync(process.execPath, ["--input-type=module", "--eval", program], { cwd, encoding: "utf8" });
  expect(printed).toBe("a1b1 a2b2 a.ts b.mjs c.mjs tools.ts\n");
});
