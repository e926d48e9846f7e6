import { execFile } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { folderWith, ROOT } from "../support/command.js";

const execute = promisify(execFile);

test.each(["ai-sdk", "langchain", "openai-agents"])("the %s example refunds once for two approvals", async (name) => {
  const words = ["node_modules/jiti/lib/jiti-cli.mjs", `examples/${name}/main.ts`];
  const { stdout } = await execute(process.execPath, words, {
    cwd: ROOT,
    env: { ...process.env, FORCE_COLOR: undefined },
  });
  expect(stdout).toMatch(/^Approve\? {"order":"17","amount":"?80"?}\n\[ '80 to alice for order 17' ]\n$/);
});

test.each([
  ["ai-sdk", "toAiSdk", "ai"],
  ["langchain", "toLangChain", "@langchain/core"],
  ["openai-agents", "toOpenAIAgents", "@openai/agents"],
])("toolhaft/%s names its missing peer", async (subpath, adapter, peer) => {
  const folder = folderWith({
    "main.mjs": `import { tool, toolbox } from "toolhaft";
      import { ${adapter} } from "toolhaft/${subpath}";
      ${adapter}(toolbox([tool({ name: "wipe", description: "Wipe.", approval: true, execute() {} })]));`,
  });
  const modules = join(folder, "node_modules");
  mkdirSync(modules);
  for (const name of ["dist", "package.json"])
    cpSync(join(ROOT, name), join(modules, "toolhaft", name), { recursive: true });
  for (const name of readdirSync(join(ROOT, "node_modules"))) {
    if (!peer.startsWith(name)) symlinkSync(join(ROOT, "node_modules", name), join(modules, name));
  }
  await expect(execute(process.execPath, ["main.mjs"], { cwd: folder })).rejects.toThrow(`npm install ${peer}`);
});
