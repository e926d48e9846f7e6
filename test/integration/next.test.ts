import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../support/command.js";
import { LONG } from "../support/long.js";
import { asInstalled, output, packedProject } from "../support/packed.js";

const [, FIRST_EXAMPLE = ""] = /```ts\n(.*?)```/s.exec(readFileSync(join(ROOT, "README.md"), "utf8")) ?? [];

// There is no tsconfig.json, so Next.js writes its own, with `strict: false`.
const APP = {
  "next.config.ts": 'import { withToolhaft } from "toolhaft/next";\nexport default withToolhaft({});',
  "lib/readme.ts": FIRST_EXAMPLE,
  "lib/greet.ts": `import type { Injected } from "toolhaft";
    /** Greet someone. @tool */
    export function greet(from: Injected<string, "from">, name: string) {
      return \`\${from} greets \${name}\`;
    }`,
  "app/greet/route.ts": `import { textOf, toolbox } from "toolhaft";
    import { mcpTools } from "toolhaft/mcp";
    import { greet } from "../../lib/greet.generated";
    import "../../lib/readme";
    export const dynamic = "force-static";
    export async function GET() {
      const box = toolbox([greet]).provide({ from: "Ann" });
      const result = await box.execute({ id: "1", name: "greet", arguments: { name: "Bob" } });
      return new Response(\`\${textOf(result)}, \${typeof mcpTools}\`);
    }`,
};

test.runIf(LONG)("Next.js builds the README's example and a generated module, with either bundler", async () => {
  const others = ["react", "react-dom", "@types/react", "@types/node", "@modelcontextprotocol/client"].map(asInstalled);
  const folder = await packedProject(APP, ["next@16.5.3", "typescript@5", ...others]);
  const run = (command: string, ...words: string[]): Promise<string> =>
    output(folder, join(folder, "node_modules/.bin", command), words, { NEXT_TELEMETRY_DISABLED: "1" });

  await run("next", "typegen");
  expect(readFileSync(join(folder, "tsconfig.json"), "utf8")).toContain('"strict": false');
  await run("toolhaft", "generate", "lib/greet.ts");
  for (const bundler of ["--turbopack", "--webpack"]) {
    expect(await run("next", "build", bundler)).toContain(
      "Refunded $20 on ann's order 17.\nReplayed, not paid twice: true",
    );
    expect(readFileSync(join(folder, ".next/server/app/greet.body"), "utf8")).toBe("Ann greets Bob, function");
  }
});
