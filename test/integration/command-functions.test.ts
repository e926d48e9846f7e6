import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { node, PASSED, project, TSC } from "../compiler/project.js";
import { toolhaft } from "../support/command.js";

const DOUBLE = "/** Double. @tool */ export function double(amount: number) { return amount * 2; }";
const DOUBLE_JS =
  "/**\n * Double.\n * @tool\n * @param {number} amount\n */\nexport const double = (amount) => amount * 2;";
const IMPORTS = 'import { tool, toolbox } from "toolhaft";';
const BOX = `${IMPORTS} import { double } from "./double.js"; export default toolbox([tool(double)]);`;
const COMMON_DOUBLE = `${DOUBLE_JS.replace("export ", "")}\nmodule.exports = { double };`;
const COMMON_BOX = `const { tool, toolbox } = require("toolhaft"); const { double } = require("./double.cjs");
  module.exports = toolbox([tool(double)]);`;
const OTHER = `${IMPORTS} export const other = tool({ name: "other", description: "Other.", execute() {} });`;

test.for<[string, Record<string, string>]>([
  ["tool(fn) in TypeScript", { "tools.ts": BOX, "double.ts": DOUBLE }],
  ["tool(fn) in JavaScript", { "tools.js": BOX, "double.js": DOUBLE_JS }],
  ["tool(fn) in CommonJS", { "tools.cjs": COMMON_BOX, "double.cjs": COMMON_DOUBLE }],
  ["a function that CommonJS exports", { "tools.cjs": COMMON_DOUBLE }],
  ["a function in an exported record", { "tools.ts": `${DOUBLE.replace("export ", "")} export default { double };` }],
  [
    "a tool in an exported record",
    { "tools.ts": `${IMPORTS} ${DOUBLE.replace("export ", "")} export const tools = { twice: tool(double) };` },
  ],
  [
    "a function from JavaScript that is imported without its ending",
    { "tools.ts": 'export * from "./double"; /** Do. @tool */ export function own() {}', "double.js": DOUBLE_JS },
  ],
  ["a re-exported function", { "tools.ts": 'export * from "./double.js";', "double.ts": DOUBLE }],
  [
    "a function re-exported from JavaScript beside a tool",
    { "tools.ts": `${OTHER} export { double } from "./double.js";`, "double.js": DOUBLE_JS },
  ],
  [
    "a method of a re-exported instance",
    {
      "tools.ts": 'export { sums } from "./sums.js";',
      "sums.ts": `class Sums { #by = 2; /** Double. @tool */ double(amount: number) { return amount * this.#by; } }
        export const sums = new Sums();`,
    },
  ],
])("the command runs %s", async ([, files]) => {
  const words = ["call", Object.keys(files)[0]!, "double", '{"amount":21}', "--json"];
  const { stdout, stderr } = await toolhaft(words, { cwd: project(files) });
  expect(stderr).toBe("");
  expect(JSON.parse(stdout)).toMatchObject({ status: "ok", artifact: 42 });
});

test("a re-exported function that has a tool with options is not also offered bare", async () => {
  const cwd = project({
    "tools.ts": 'export * from "./double.js";',
    "double.ts": `${IMPORTS} ${DOUBLE} export const guarded = tool(double, { name: "guarded", approval: true });`,
  });
  expect(JSON.parse((await toolhaft(["list", "tools.ts", "--json"], { cwd })).stdout)).toMatchObject([
    { name: "guarded" },
  ]);
});

test("the schema of tool(fn) follows a change to an imported type", async () => {
  const cwd = project({
    "tools.ts": `${IMPORTS} import type { Id } from "./id.js";
      /** Find. @tool */ function find(id: Id) {} export default toolbox([tool(find)]);`,
    "id.ts": "export type Id = string;",
  });
  const listed = async (): Promise<unknown> =>
    JSON.parse((await toolhaft(["list", "tools.ts", "--json"], { cwd })).stdout);
  expect(await listed()).toMatchObject([{ inputSchema: { properties: { id: { type: "string" } } } }]);
  writeFileSync(join(cwd, "id.ts"), "export type Id = number;");
  expect(await listed()).toMatchObject([{ inputSchema: { properties: { id: { type: "number" } } } }]);
});

test("the faults of several files are reported at once, a line each", async () => {
  const cwd = project({
    "tools.ts": 'export * from "./a.js"; export * from "./b.js";',
    "a.ts": "/** A. @tool */ export function a(id: bigint) {}",
    "b.ts": "\n/** B. @tool */ export function b(ids: Set<string>) {}",
  });
  const { status, stderr } = await toolhaft(["list", "tools.ts"], { cwd });
  expect([status, stderr]).toEqual([2, expect.stringMatching(/^error: a\.ts:1: .*\nb\.ts:2: .*\n$/)]);
});

test("a bad date is refused with its format and a sample, not its pattern", async () => {
  const cwd = project({ "tools.ts": "/** Book. @tool */ export function book(at: Date) {}" });
  const { stdout } = await toolhaft(["call", "tools.ts", "book", '{"at":"tomorrow"}'], { cwd });
  expect(stdout).toContain('a string in the format "date-time", such as 2026-03-04T10:00:00Z');
  expect(stdout).not.toContain("[0-9]");
});

test.for(["app.cjs", "app.cts"])("the loader lets %s require the package, on both versions of Node", async (app) => {
  const cwd = project({
    "double.cjs": COMMON_DOUBLE,
    "app.cjs": `const { tool } = require("toolhaft"); const { double } = require("./double.cjs");
      /** Do. @tool */ function own() {} console.log(tool(double).name, tool(own).name);`,
    "app.cts": `import { tool } from "toolhaft"; ${DOUBLE}
      /** Do. @tool */ function own() {} console.log(tool(double).name, tool(own).name);`,
  });
  expect(process.env.NODE20).toBeDefined();
  for (const binary of [process.execPath, process.env.NODE20]) {
    expect(await node(cwd, ["--import", "toolhaft/register", app], binary)).toMatchObject({ stdout: "double own\n" });
  }
});

test("generate --json says what became of the module", async () => {
  const cwd = project({ "double.ts": DOUBLE });
  const generate = async (...words: string[]): Promise<unknown> => {
    const { status, stdout } = await toolhaft(["generate", "double.ts", "--json", ...words], { cwd });
    return [status, JSON.parse(stdout)];
  };
  const file = "double.generated.ts";
  expect(await generate("--check")).toEqual([1, { file, status: "missing" }]);
  expect(await generate()).toEqual([0, { file, status: "written" }]);
  expect(await generate("--check")).toEqual([0, { file, status: "current" }]);
});

test("the plugin's types check where no bundler is installed", async () => {
  const cwd = project({ "config.ts": 'import toolhaft from "toolhaft/unplugin"; toolhaft.vite().name.trim();' });
  expect(await node(cwd, [TSC, "--noEmit", "--strict", "--module", "nodenext", "config.ts"])).toEqual(PASSED);
});

test("a name that two files use is reported with both places", async () => {
  const cwd = project({
    "tools.ts": 'export * from "./a.js"; export * from "./b.js";',
    "a.ts": "/** A. @tool same */ export function a() {}",
    "b.ts": "/** B. @tool same */ export function b() {}",
  });
  const { status, stderr } = await toolhaft(["list", "tools.ts"], { cwd });
  expect([status, stderr]).toEqual([2, expect.stringMatching(/b\.ts:1: .*"same" is already used at .*a\.ts:1/)]);
});

test.for(["module", "commonjs"])("the command runs what tsc makes of a generated module, as %s", async (type) => {
  const cwd = project({
    "package.json": JSON.stringify({ type }),
    "double.ts": DOUBLE,
    "tools.ts": `import { toolbox } from "toolhaft"; import { double } from "./double.generated.js";
      export default toolbox([double]).prefix("my_");`,
  });
  await toolhaft(["generate", "double.ts"], { cwd });
  expect(await node(cwd, [TSC, "--module", "nodenext", "--outDir", "out", "tools.ts"])).toEqual(PASSED);
  const { stdout, stderr } = await toolhaft(["call", "out/tools.js", "my_double", '{"amount":21}', "--json"], { cwd });
  expect(stderr).toBe("");
  expect(JSON.parse(stdout)).toMatchObject({ artifact: 42 });
});
