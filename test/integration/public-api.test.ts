import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, it } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { requireProgram } from "../support/programs.js";

type ApiExtractor = {
  ExtractorConfig: { prepare(options: object): unknown };
  Extractor: { invoke(config: unknown, options: object): unknown };
};

const { Extractor, ExtractorConfig } = requireProgram("@microsoft/api-extractor") as ApiExtractor;
const ROOT = join(import.meta.dirname, "../..");
const folder = mkdtempSync(join(tmpdir(), "toolhaft-api-"));
afterAll(() => rmSync(folder, { recursive: true }));

/** Every declaration that can be reached from an entry's exports, without comments. */
function reportOf(name: string, entry: string): string {
  const types = join(ROOT, entry.replace(/\.js$/, ".d.ts"));
  const configObject = {
    projectFolder: ROOT,
    mainEntryPointFilePath: types,
    compiler: {
      overrideTsconfig: { compilerOptions: { module: "nodenext", skipLibCheck: true, types: [] }, files: [types] },
    },
    apiReport: {
      enabled: true,
      reportFileName: name,
      reportFolder: folder,
      reportTempFolder: folder,
      includeForgottenExports: true,
    },
    newlineKind: "lf",
  };
  const config = ExtractorConfig.prepare({ configObject, packageJsonFullPath: join(ROOT, "package.json") });
  Extractor.invoke(config, {
    localBuild: true,
    messageCallback: (message: { handled: boolean }) => (message.handled = true),
  });
  const [, declarations = ""] = readFileSync(join(folder, `${name}.api.md`), "utf8").split("```ts");
  return declarations.replaceAll(/^\s*(\/\/.*|```)?\n/gm, "");
}

const ENTRIES = Object.entries(manifest.exports).map(
  ([subpath, target]) => [subpath, typeof target === "string" ? target : target.default] as const,
);

// A released name is kept for good. If a change here is meant, and breaks nobody, record it with `npm run api`.
it.each(ENTRIES.filter(([, entry]) => entry.endsWith(".js")))("%s is as recorded", async (subpath, entry) => {
  const name = subpath.slice(2) || "toolhaft";
  await expect(reportOf(name, entry)).toMatchFileSnapshot(`../api/${name}.txt`);
});
