import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../support/command.js";
import { LONG } from "../support/long.js";
import { asInstalled, output, packedProject } from "../support/packed.js";
import { LANGCHAIN, MCP_SERVER, sourceOf } from "./packed-programs.js";

const PAGE = readFileSync(join(ROOT, "docs/tools/functions.md"), "utf8");
const [, FIRST_EXAMPLE = "", ITS_OUTPUT = "no example"] = /```ts\n(.*?)```\s+```text\n(.*?)\n```/s.exec(PAGE) ?? [];

// There is no tsconfig.json, so Next.js writes its own, with `strict: false`.
const APP = {
  "next.config.ts": 'import { withToolhaft } from "toolhaft/next";\nexport default withToolhaft({});',
  "lib/manual.ts": FIRST_EXAMPLE,
  "lib/greet.ts": `import type { Injected } from "toolhaft";
    /** Greet someone. @tool */
    export function greet(from: Injected<string, "from">, name: string) {
      return \`\${from} greets \${name}\`;
    }`,
  "app/greet/route.ts": `import { textOf, toolbox } from "toolhaft";
    import { mcpTools } from "toolhaft/mcp";
    import { greet } from "../../lib/greet.generated";
    import "../../lib/manual";
    export const dynamic = "force-static";
    export async function GET() {
      const box = toolbox([greet]).provide({ from: "Ann" });
      const result = await box.execute({ id: "1", name: "greet", arguments: { name: "Bob" } });
      return new Response(\`\${textOf(result)}, \${typeof mcpTools}\`);
    }`,
};

const BUNDLERS = ["--turbopack", "--webpack"];

async function nextProject(files: Record<string, string>, peers: string[]) {
  const others = ["react", "react-dom", "@types/react", "@types/node", ...peers].map(asInstalled);
  const folder = await packedProject(files, ["next@16.5.3", "typescript@5", ...others]);
  return {
    read: (path: string): string => readFileSync(join(folder, path), "utf8"),
    run: (command: string, ...words: string[]): Promise<string> =>
      output(folder, join(folder, "node_modules/.bin", command), words, { NEXT_TELEMETRY_DISABLED: "1" }),
  };
}

test.runIf(LONG)("Next.js builds the manual's @tool example and a generated module, with either bundler", async () => {
  const { read, run } = await nextProject(APP, ["@modelcontextprotocol/client"]);
  await run("next", "typegen");
  expect(read("tsconfig.json")).toContain('"strict": false');
  await run("toolhaft", "generate", "lib/greet.ts");
  for (const bundler of BUNDLERS) {
    expect(await run("next", "build", bundler)).toContain(ITS_OUTPUT);
    expect(read(".next/server/app/greet.body")).toBe("Ann greets Bob, function");
  }
});

test.runIf(LONG)("a Next.js route runs a script, with either bundler", async () => {
  const route = `import { textOf, tool, toolbox } from "toolhaft";
    import { codeMode } from "toolhaft/code";
    const box = codeMode(toolbox([tool({ name: "six", description: "Give six.", execute: () => 6 })]));
    export const dynamic = "force-static";
    export async function GET() {
      const code = "const six: number = await tools.six(); return six * 7";
      return new Response(textOf(await box.execute({ id: "1", name: "run_code", arguments: { code } })));
    }`;
  const { read, run } = await nextProject({ "app/code/route.ts": route }, []);
  for (const bundler of BUNDLERS) {
    expect(await run("next", "build", bundler)).not.toMatch(/warning/i);
    expect(read(".next/server/app/code.body"), bundler).toBe("42");
  }
});

test.runIf(LONG)("in Next.js an adapter gets the application's copy of its peer, bundled or external", async () => {
  const files = {
    "next.config.mjs": 'export default { serverExternalPackages: ["@langchain/core"] };',
    "lib/mcp.ts": sourceOf(MCP_SERVER),
    "lib/langchain.ts": sourceOf(LANGCHAIN),
    "app/both/route.ts": `import * as langchain from "../../lib/langchain";
      import * as mcp from "../../lib/mcp";
      export const dynamic = "force-static";
      export const GET = async () => Response.json([await mcp.main(), await langchain.main()]);`,
  };
  const { read, run } = await nextProject(files, [...MCP_SERVER.peers, ...LANGCHAIN.peers]);
  for (const bundler of BUNDLERS) {
    await run("next", "build", bundler);
    expect(JSON.parse(read(".next/server/app/both.body")), bundler).toEqual([MCP_SERVER.gives, LANGCHAIN.gives]);
  }
});
