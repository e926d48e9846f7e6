import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { build, transform } from "esbuild";
import { afterAll, beforeAll, expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { folderWith, ROOT } from "../support/command.js";
import { LONG } from "../support/long.js";
import { asInstalled, install, output, packedProject } from "../support/packed.js";
import { type RedisServer, startRedis } from "../support/redis.js";
import { LANGCHAIN, MCP_CLIENT, MCP_SERVER, NO_PEER, OTHERS, sourceOf } from "./packed-programs.js";

const PRINT = "void main().then((value) => console.log(JSON.stringify(value)));";
const NODES = [process.execPath, process.env.NODE20 as string];
const SUBPATHS = Object.entries(manifest.exports)
  .filter(([, target]) => typeof target !== "string" || !/compiler|json|react/.test(target))
  .map(([subpath]) => `toolhaft${subpath.slice(1)}`);

const jestFolder = mkdtempSync(join(tmpdir(), "toolhaft-jest-"));
let redis: RedisServer;
beforeAll(async () => void ([redis] = await Promise.all([startRedis(), install(jestFolder, ["jest@30.5.2"])])));
afterAll(() => redis.stop().then(() => rmSync(jestFolder, { recursive: true })));

const run = (folder: string, node: string, ...words: string[]): Promise<string> =>
  output(folder, node, words, { REDIS_URL: redis.url });

async function passesInJest(folder: string, body: string): Promise<void> {
  writeFileSync(join(folder, "main.test.js"), `test("it", async () => { ${body} }, 60_000);`);
  await run(folder, process.env.NODE20 as string, join(jestFolder, "node_modules/jest/bin/jest.js"));
}

/** The errors of a program and of our declarations. The peers' own declarations are not ours to mend. */
async function typeErrors(folder: string, file: string): Promise<string[]> {
  const options = "--noEmit --strict --module nodenext --target esnext --types node".split(" ");
  const words = [join(ROOT, "node_modules/typescript/bin/tsc"), ...options, file];
  const printed = await run(folder, process.execPath, ...words).catch((failure: Error) =>
    failure.message.includes("error TS") ? failure.message : Promise.reject(failure),
  );
  return printed.split("\n").filter((line) => /^(?!node_modules\/(?!toolhaft)).*error TS/.test(line));
}

test.for([MCP_CLIENT, ...(LONG ? [NO_PEER, MCP_SERVER, LANGCHAIN, ...OTHERS] : [])])(
  "with $name installed, a program can be imported, required, bundled, type-checked and run by Jest",
  async (program) => {
    const source = sourceOf(program);
    const script = source + PRINT;
    const compiled = async (text: string, format: "esm" | "cjs"): Promise<string> =>
      (await transform(text, { loader: "ts", format })).code;
    const folder = await packedProject(
      {
        "main.mts": script,
        "main.cts": script,
        "run.mjs": await compiled(script, "esm"),
        "run.cjs": await compiled(script, "cjs"),
        "library.js": await compiled(source, "cjs"),
      },
      [...program.peers, "@types/node"].map(asInstalled),
    );
    const expected = `${JSON.stringify(program.gives)}\n`;

    for (const file of ["run.mjs", "run.cjs"]) {
      for (const node of NODES) expect(await run(folder, node, file), `${node} ${file}`).toBe(expected);
    }

    // The bundles run where nothing is installed. Some peers call `require`, which an ES bundle must be given.
    const away = folderWith();
    const withRequire = 'const require = process.getBuiltinModule("module").createRequire(import.meta.url);';
    for (const [entry, format, outfile] of [
      ["run.mjs", "cjs", "imported.cjs"],
      ["run.cjs", "cjs", "required.cjs"],
      ["run.mjs", "esm", "imported.mjs"],
    ] as const) {
      const banner = { js: format === "esm" ? withRequire : "" };
      const options = { bundle: true, platform: "node", logLevel: "silent", absWorkingDir: folder } as const;
      await build({ ...options, entryPoints: [entry], format, banner, outfile: join(away, outfile) });
      expect(await run(away, process.execPath, outfile), outfile).toBe(expected);
    }

    expect([...(await typeErrors(folder, "main.mts")), ...(await typeErrors(folder, "main.cts"))]).toEqual([]);

    // `ai` is only an ES module, so Jest at its defaults cannot load it for the application either.
    if (program.peers.includes("ai")) return;
    await passesInJest(folder, `expect(await require("./library.js").main()).toEqual(${expected});`);
  },
);

test("Jest loads every subpath with no peer, and tools and errors pass between the two builds", async () => {
  const folder = await packedProject({
    "mixed.mjs": `import { createRequire } from "node:module";
      import { textOf, toolbox, ToolError } from "toolhaft";
      const required = createRequire(import.meta.url)("toolhaft");
      const refusal = new required.ToolError("No.");
      const inject = { user: required.fromContext(), call: required.runtime.call };
      const refuse = required.tool({ name: "refuse", description: "Refuses.", inject, execute: () => Promise.reject(refusal) });
      const box = toolbox([required.toolbox([refuse])]);
      const result = await box.execute({ id: "1", name: "refuse", arguments: {} }, { context: { user: "ann" } });
      console.log(refusal instanceof ToolError, result.error.code, textOf(result));`,
  });
  expect(await run(folder, process.execPath, "mixed.mjs")).toBe("true tool_error No.\n");
  await passesInJest(folder, SUBPATHS.map((name) => `expect(require("${name}")).not.toEqual({});`).join("\n"));
});
