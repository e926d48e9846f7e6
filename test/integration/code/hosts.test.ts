import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { generateText, isStepCount } from "ai";
import { build } from "esbuild";
import { fromContext, tool, toolbox } from "toolhaft";
import { toAiSdk } from "toolhaft/ai-sdk";
import { codeMode } from "toolhaft/code";
import { expect, onTestFinished, test } from "vitest";
import { shop } from "../../code/shop.js";
import { BIN, folderWith, ROOT } from "../../support/command.js";
import { aiSdkModel } from "../../support/framework-models.js";
import { APPROVE, clientFor, overMcp, REVISIONS } from "../../support/mcp.js";
import { programPath, requireProgram } from "../../support/programs.js";

const wipe = tool({
  name: "wipe",
  description: "Erase everything.",
  inject: { user: fromContext<string>() },
  enabled: ({ user }) => user === "admin",
  execute: () => "wiped",
});

test("the AI SDK's model is shown its caller's tools, and gets its script's value", async () => {
  const { order, pay, paid } = shop();
  const tools = toAiSdk(codeMode(toolbox([order, pay, wipe])), { context: { user: "ann" } });
  expect(tools.run_code?.description).toMatch(/^(?!.*wipe).*order\(/s);
  const seen: string[] = [];
  const text = JSON.stringify({ code: "return tools.pay({ amount: (await tools.order({ id: 2 })).total })" });
  const model = aiSdkModel({
    calls: [{ id: "1", name: "run_code", text }],
    onResults: (results) => seen.push(...results.map((result) => result.text)),
  });
  await generateText({ model, tools, prompt: "Pay.", stopWhen: isStepCount(2) });
  expect([seen, paid]).toEqual([['{"receipt":1}'], [20]]);
});

test.for(REVISIONS)(
  "over MCP %s, a script's approvals go to the client, and no write is repeated",
  async (revision) => {
    const { pay, paid } = shop();
    const box = codeMode(toolbox([pay, wipe], { actor: "shared" }));
    const client = await overMcp(box, revision, { context: { user: "admin" }, answer: () => APPROVE });
    expect((await client.listTools()).tools[0]?.description).toContain("wipe(");
    const code =
      "await tools.pay({ amount: Math.random() }); await Promise.all([200, 300].map((amount) => tools.pay({ amount }))); return 'done'";
    expect(await client.callTool({ name: "run_code", arguments: { code } })).toMatchObject({
      content: [{ text: "done" }],
    });
    expect(paid.toSorted((a, b) => a - b)).toEqual([expect.any(Number), 200, 300]);
  },
);

test("toolhaft serve --code serves run_code in place of the tools", async () => {
  const client = clientFor(REVISIONS[1]);
  const args = [BIN, "serve", "tools.ts", "--context", "context.ts", "--code"];
  await client.connect(
    new StdioClientTransport({
      command: process.execPath,
      args,
      cwd: join(ROOT, "examples/support"),
      stderr: "ignore",
    }),
  );
  onTestFinished(() => client.close());
  const [first] = (await client.listTools()).tools;
  expect(first).toMatchObject({ name: "run_code", description: expect.stringContaining("list_orders(") });
  const result = await client.callTool({
    name: "run_code",
    arguments: { code: "return typeof (await tools.list_orders())" },
  });
  expect(result).toMatchObject({ content: [{ text: "string" }] });
});

const PROGRAM = `
  import { textOf, tool, toolbox } from "toolhaft";
  import { codeMode } from "toolhaft/code";
  async function main() {
    const box = codeMode(toolbox([tool({ name: "six", description: "Give six.", execute: () => 6 })]), { limits: { cpuMs: 1000 } });
    const run = (code) => box.execute({ id: "1", name: "run_code", arguments: { code } });
    // Bun cannot end a thread that is inside WebAssembly.
    const stuck = await run(globalThis.Bun ? "for (;;);" : "const big = new Array(1e6).fill(1); for (;;) big.indexOf(2)");
    return stuck.error.code + " " + textOf(await run("return await tools.six() * 7"));
  }`;

async function bundled(ending: string, options: Parameters<typeof build>[0]): Promise<string> {
  const stdin = { contents: PROGRAM + ending, resolveDir: ROOT };
  return (await build({ ...options, stdin, bundle: true, minify: true, write: false })).outputFiles[0]!.text;
}

test.for([
  ["node", "cjs", []],
  ["node", "esm", []],
  ["bun", "esm", ["run", "--no-install"]],
  ["deno", "esm", ["run", "--no-lock", "--no-prompt"]],
] as const)("on %s, one bundled %s file runs scripts and then ends", async ([runtime, format, words]) => {
  const file = format === "cjs" ? "main.cjs" : "main.mjs";
  const cwd = folderWith({ [file]: await bundled("main().then(console.log);", { format, platform: "node" }) });
  const env = { ...process.env, DENO_DIR: cwd, DENO_NO_UPDATE_CHECK: "1" };
  // Well below the half minute for which an idle thread is kept.
  const printed = execFileSync(runtime === "node" ? process.execPath : programPath(runtime), [...words, file], {
    cwd,
    env,
    encoding: "utf8",
    timeout: 25_000,
  });
  expect(printed).toBe("tool_error 42\n");
});

test.for([[[]], [["nodejs_compat"]]])(
  "on workerd with the flags %j, codeMode says that it needs threads",
  async ([compatibilityFlags]) => {
    const ending = "export default { fetch: async () => new Response(await main().catch(String)) };";
    const script = await bundled(ending, { format: "esm", platform: "browser", conditions: ["workerd"] });
    type Worker = { dispatchFetch(url: string): Promise<Response>; dispose(): Promise<void> };
    const { Miniflare } = requireProgram("miniflare") as { Miniflare: new (options: object) => Worker };
    const worker = new Miniflare({
      cf: false,
      host: "127.0.0.1",
      modules: true,
      script,
      compatibilityDate: "2025-01-01",
      compatibilityFlags,
    });
    onTestFinished(() => worker.dispose());
    expect(await (await worker.dispatchFetch("http://localhost/")).text()).toContain(
      "SetupError: codeMode() needs worker threads",
    );
  },
);
