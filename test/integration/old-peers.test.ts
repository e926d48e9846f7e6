// The newest version of each peer is tested in test/frameworks.
import { execFile } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, realpathSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { folderWith, ROOT } from "../support/command.js";

const OLD = join(import.meta.dirname, "old-peers");

/** Runs a program in a project that has the built package, and each peer from its folder among the old ones. */
async function runWith(peers: Record<string, string>, source: string, ...words: string[]): Promise<unknown> {
  const folder = folderWith({ "main.mjs": source });
  const link = (name: string, target: string): void => {
    mkdirSync(dirname(join(folder, "node_modules", name)), { recursive: true });
    symlinkSync(realpathSync(target), join(folder, "node_modules", name));
  };
  for (const name of ["dist", "package.json"]) {
    cpSync(join(ROOT, name), join(folder, "node_modules/toolhaft", name), { recursive: true });
  }
  const { dependencies } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8")) as { dependencies: object };
  for (const name of Object.keys(dependencies)) link(name, join(ROOT, "node_modules", name));
  for (const [name, installed] of Object.entries(peers)) link(name, join(OLD, "node_modules", installed));
  const { stdout } = await promisify(execFile)(process.execPath, ["main.mjs", ...words], { cwd: folder });
  return JSON.parse(stdout.trim().split("\n").at(-1) as string);
}

const fixture = (name: string): string => readFileSync(join(OLD, "fixtures", name), "utf8");

test.each([
  ["6.0.260", "image-data"],
  ["6.0.347", "image-data"],
  ["7.0.70", expect.stringMatching(/file|image/)],
])("ai %s runs no cut-off call, and an approved one once", async (version, shown) => {
  expect(await runWith({ ai: `ai-${version}` }, fixture("ai-sdk.mjs"), version)).toEqual({
    paid: ["alice 2", "alice 80", "alice 2", "alice 80"],
    shown,
    caller: "alice",
  });
});

test("LangGraph 1.0.0 runs no cut-off call, and one call for one answer", async () => {
  const peers = { "@langchain/core": "@langchain/core", "@langchain/langgraph": "@langchain/langgraph" };
  expect(await runWith(peers, fixture("langchain.mjs"))).toEqual({
    cutOff: [],
    oneTask: [1, 5],
    withNoId: [],
    byId: [5],
  });
});

test("OpenAI Agents 0.8.5 runs no cut-off call, and each approved one once", async () => {
  expect(await runWith({ "@openai/agents": "@openai/agents" }, fixture("openai-agents.mjs"))).toEqual([2, 80, 80]);
});

test.each([
  ["ai", "ai-5.0.299", "ai-sdk", "toAiSdk", /ai 5\.0\.299.*7\.0\.70.*6\.0\.260/],
  ["ai", "ai-6.0.259", "ai-sdk", "toAiSdk", /ai 6\.0\.259.*7\.0\.70.*6\.0\.260/],
  ["ai", "ai-7.0.69", "ai-sdk", "toAiSdk", /ai 7\.0\.69.*7\.0\.70.*6\.0\.260/],
  ["@langchain/core", "langchain-core-0.3.80", "langchain", "toLangChain", /core 0\.3\.80.*1\.0\.0 or later/],
])("%s as %s is refused, with the versions to install", async (peer, installed, subpath, adapter, message) => {
  const source = `import { toolbox } from "toolhaft";
    import { ${adapter} } from "toolhaft/${subpath}";
    try { ${adapter}(toolbox([])); } catch ({ name, message }) { console.log(JSON.stringify({ name, message })); }`;
  expect(await runWith({ [peer]: installed }, source)).toEqual({
    name: "SetupError",
    message: expect.stringMatching(message),
  });
});
