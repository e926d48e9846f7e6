import { readdirSync, readFileSync, symlinkSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { build as esbuild } from "esbuild";
import toolhaft from "toolhaft/unplugin";
import { build as vite } from "vite";
import { describe, expect, test } from "vitest";
import { bundled, COMMAND, node, PASSED, project, ROOT, write } from "../compiler/project.js";

const FILES = {
  "types.ts": 'export enum Unit { Celsius = "c" }\nexport interface Place { city: string }',
  "weather.ts": `import type { Injected } from "toolhaft";
import { type Place, Unit } from "./types.js";

/**
 * Forecast.
 * @tool
 */
export function forecast(user: Injected<string, "user">, place: Place, day: Date, unit = Unit.Celsius) {
  if (place.city === "") throw new Error("No city.");
  return [user, place.city, day.getUTCDate(), unit].join();
}`,
  "app.ts": `#!/usr/bin/env node
import { tool } from "toolhaft";
import { forecast } from "./weather";
const made = tool(forecast);
const input = { place: { city: "Oslo" }, day: "2026-03-04T00:00:00Z" };
console.log(await made.invoke(input, { context: { user: "ann" } }));
console.log(Object.keys((made.spec.inputSchema as any).properties.place.properties).join());
try { forecast("", { city: "" }, new Date()); }
catch (error) { console.log((error as Error).stack?.split("\\n")[1]); }`,
};

const WORKED = { status: 0, stderr: "", stdout: expect.stringMatching(/^ann,Oslo,4,c\ncity\n.*weather\.ts:9:\d+/) };
const REGISTER = ["--import", "toolhaft/register"];
// Makes the process fail if anything asks for the compiler.
const FORBID_COMPILER = `import childProcess from "node:child_process";
  import { syncBuiltinESMExports } from "node:module";
  childProcess.spawn = () => { throw new Error("The compiler was started."); };
  syncBuiltinESMExports();`;

describe.each([
  ["Node 20", process.env.NODE20],
  ["Node 24", process.execPath],
])("toolhaft/register on %s", (_name, path) => {
  const run = (folder: string, ...words: string[]) => node(folder, [...REGISTER, ...words], path ?? "set NODE20");

  test("runs TypeScript in a bare folder, with stack traces that point at the source", async () => {
    expect(await run(project(FILES), "app.ts")).toEqual(WORKED);
  });

  test("a second start needs no compiler, until an imported type changes or an entry is damaged", async () => {
    const folder = project({ ...FILES, "forbid.cjs": 'require("./forbid.js");', "forbid.js": FORBID_COMPILER });
    const withoutCompiler = () => run(folder, "--require", "./forbid.cjs", "app.ts");
    await run(folder, "app.ts");
    expect(await withoutCompiler()).toEqual(WORKED);

    write(folder, { "types.ts": FILES["types.ts"].replace("city: string", "city: string; zip?: string") });
    expect((await withoutCompiler()).stderr).toContain("The compiler was started.");
    expect((await run(folder, "app.ts")).stdout).toContain("city,zip");

    const cache = join(folder, "node_modules/.cache/toolhaft");
    write(cache, Object.fromEntries(readdirSync(cache).map((name) => [name, "{"])));
    expect((await run(folder, "app.ts")).stdout).toContain("city,zip");
  });

  test("reads JavaScript with JSDoc types, CommonJS, a byte order mark and Windows line endings", async () => {
    const folder = project({
      "package.json": "{}",
      "half.mjs":
        "/**\n * Halve.\n * @tool\n * @param {number} value A number.\n * @param {2 | 4} [by]\n */\n" +
        "export const half = (value, by = 2) => value / by;",
      "twice.cts": "/** Double. @tool */\nexport function twice(value: number) { return value * 2; }",
      "same.ts": "\uFEFF/**\r\n * Keep.\r\n * @tool\r\n */\r\nexport const same = (value: number) => value;\r\n",
      "app.ts": `import { tool } from "toolhaft";
        import { half } from "./half.mjs"; import { twice } from "./twice.cjs"; import { same } from "./same.js";
        for (const made of [half, twice, same].map((fn) => tool(fn)))
          console.log(made.spec.description, await made.invoke({ value: 8 }));`,
    });
    expect(await run(folder, "app.ts")).toEqual({ ...PASSED, stdout: "Halve. 4\nDouble. 16\nKeep. 8\n" });
  });

  test("keeps a method's decorators", async () => {
    const folder = project({
      "tsconfig.json": '{ "compilerOptions": { "experimentalDecorators": true } }',
      "app.ts": `import { tool } from "toolhaft";
        function loud(_target: object, _name: string, descriptor: PropertyDescriptor) {
          const method = descriptor.value;
          descriptor.value = function (...parameters: unknown[]) { return method.apply(this, parameters) + "!"; };
        }
        class Greeter { word = "Hi "; /** Greet. @tool */ @loud greet(name: string) { return this.word + name; } }
        console.log(await tool(new Greeter().greet).invoke({ name: "Ann" }));`,
    });
    expect(await run(folder, "app.ts")).toEqual({ ...PASSED, stdout: "Hi Ann!\n" });
  });

  test("a fault stops the start, with its file and line", async () => {
    const folder = project({ ...FILES, "types.ts": FILES["types.ts"].replace("string", "symbol") });
    expect(await run(folder, "app.ts")).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('weather.ts:8: Parameter "place.city"'),
    });
  });
});

test("the plugin works in an esbuild build", async () => {
  const folder = project(FILES);
  const output = { outfile: join(folder, "out/app.js"), format: "esm", sourcemap: true, minify: true } as const;
  await esbuild({ entryPoints: [join(folder, "app.ts")], bundle: true, ...output, plugins: [toolhaft.esbuild()] });
  expect(await node(folder, ["--enable-source-maps", "out/app.js"])).toEqual(WORKED);
});

test("the plugin works in a Vite build", async () => {
  const root = project(FILES);
  const build = { ssr: "app.ts", outDir: "out", sourcemap: true };
  await vite({ root, configFile: false, logLevel: "error", plugins: [toolhaft.vite()], build });
  expect(await node(root, ["--enable-source-maps", "out/app.js"])).toEqual(WORKED);
});

test("a rebuild in one process sees a changed type", async () => {
  const folder = project({
    ...FILES,
    "tools.ts": 'import { tool } from "toolhaft"; import { forecast } from "./weather"; export default tool(forecast);',
  });
  const schema = async (): Promise<string> => JSON.stringify((await bundled(folder)).default?.spec.inputSchema);
  expect(await schema()).toContain('"city"');
  write(folder, { "types.ts": FILES["types.ts"].replace("city", "town") });
  expect(await schema()).toContain('"town"');
});

test("a bundle of generated tools holds no compiler, and needs no Node module", async () => {
  const folder = project({
    ...FILES,
    "app.js": `import { forecast } from "./made.js";
      const input = { place: { city: "Oslo" }, day: "2026-03-04T00:00:00Z" };
      console.log(await forecast.invoke(input, { context: { user: "ann" } }));`,
  });
  await node(folder, [COMMAND, "generate", "weather.ts", "--out", "made.js"]);
  const output = { outfile: "out.js", format: "esm", platform: "browser", metafile: true } as const;
  const { metafile } = await esbuild({ absWorkingDir: folder, entryPoints: ["app.js"], bundle: true, ...output });
  const inputs = Object.keys(metafile.inputs);
  expect(inputs).toContainEqual(expect.stringContaining("dist/chunks/core.js"));
  expect(
    inputs.filter((path) => /dist\/compiler\/|node_modules\/(typescript|unplugin|jiti|magic-string)\//.test(path)),
  ).toEqual([]);
  expect((await node(folder, ["out.js"])).stdout).toBe("ann,Oslo,4,c\n");
});

test("a project on TypeScript 5 keeps its own compiler and the options that 7 has dropped", async () => {
  // This development dependency brings its own TypeScript 5.
  const manifest = createRequire(join(ROOT, "node_modules/@arethetypeswrong/core/")).resolve("typescript/package.json");
  expect(JSON.parse(readFileSync(manifest, "utf8")).version).toMatch(/^5\./);
  const compilerOptions = {
    strict: true,
    declaration: true,
    outDir: "out",
    target: "es2022",
    module: "es2022",
    moduleResolution: "bundler",
  };
  const folder = project({
    "config/base.json": '{ "compilerOptions": { "baseUrl": "../src", "paths": { "@/*": ["./*"] } } }',
    "tsconfig.json": JSON.stringify({ extends: "./config/base.json", compilerOptions, include: ["src"] }),
    "src/ambient.d.ts": "type Days = 1 | 7;",
    "src/types.ts": FILES["types.ts"],
    "src/weather.ts": `${FILES["weather.ts"].replace("type Place, ", "")}
      import type { Place } from "@/types";
      import type { Unit as SameUnit } from "types";
      /** Look ahead. @tool */ export const ahead = (days: Days, unit: SameUnit) => days + unit;`,
    "src/app.ts": `import { tool } from "toolhaft"; import { ahead, forecast } from "@/weather";
      // @ts-expect-error
      export const lacksUser = () => tool(forecast).invoke({}, { context: { user: 1 } });
      console.log(await tool(ahead).invoke({ days: 7, unit: "c" }));`,
  });
  symlinkSync(join(manifest, ".."), join(folder, "node_modules/typescript"));
  expect((await node(folder, [COMMAND, "generate", "src/weather.ts"])).stderr).toBe("");
  expect(await node(folder, ["node_modules/typescript/bin/tsc", "--skipLibCheck"])).toEqual(PASSED);

  const dropped = {
    ...compilerOptions,
    target: "es5",
    module: "commonjs",
    moduleResolution: "node",
    importsNotUsedAsValues: "remove",
  };
  write(folder, { "tsconfig.json": JSON.stringify({ extends: "./config/base.json", compilerOptions: dropped }) });
  expect((await node(folder, [COMMAND, "generate", "src/weather.ts", "--check"])).status).toBe(0);
  expect(await node(folder, [...REGISTER, "src/app.ts"])).toEqual({ ...PASSED, stdout: "7c\n" });
});
