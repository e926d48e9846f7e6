import { execFile } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { expect, it } from "vitest";
import { folderWith, ROOT } from "../support/command.js";

const node = (words: string[], cwd = ROOT) => promisify(execFile)(process.execPath, words, { cwd });

it("runs the MCP example, whose server logs to standard error", async () => {
  const { stdout, stderr } = await node(["examples/mcp/client.ts"]);
  expect(stdout).toMatch(/^Allow "refund" to run with this input\?\n[^]*"amount": 80\n\}\nRefunded 80 to alice\.\n$/);
  expect(stderr).toContain("refunding order 17");
});

it("runs the OpenTelemetry example", async () => {
  const { stdout } = await node(["examples/otel/trace.ts"]);
  const [root, ...children] = stdout.trimEnd().split("\n");
  expect([root, children.sort()]).toEqual([
    "invoke_agent support",
    ["  chat scripted", "  chat scripted", "  execute_tool hours"],
  ]);
});

it("imports without its peers, and names each with its install command when it is needed", async () => {
  const folder = folderWith({
    "main.mjs": `
      import { toolbox } from "toolhaft";
      import { mcpServer } from "toolhaft/mcp";
      import { otel } from "toolhaft/otel";
      for (const use of [() => mcpServer(toolbox([])), () => otel({})]) {
        try { use(); } catch (error) { console.log(error.name, error.message); }
      }`,
  });
  for (const name of ["dist", "package.json"]) cpSync(join(ROOT, name), join(folder, name), { recursive: true });
  const { dependencies } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8")) as { dependencies: object };
  for (const name of Object.keys(dependencies)) {
    const link = join(folder, "node_modules", name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(join(ROOT, "node_modules", name), link);
  }
  expect((await node(["main.mjs"], folder)).stdout.trimEnd().split("\n")).toEqual([
    expect.stringMatching(/^SetupError mcpServer.*npm install @modelcontextprotocol\/server$/),
    expect.stringMatching(/^SetupError otel.*npm install @opentelemetry\/api$/),
  ]);
});
