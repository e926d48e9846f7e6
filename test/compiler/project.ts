import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import type { Tool } from "toolhaft";
import toolhaft from "toolhaft/unplugin";
import { afterAll } from "vitest";
import { ROOT } from "../support/command.js";

export { BIN as COMMAND, ROOT } from "../support/command.js";

export const TSC = join(ROOT, "node_modules/typescript/bin/tsc");
export const MARKERS = 'import type { Injected, ToolCallId, ToolRuntime, ToolSteps } from "toolhaft";';
export const STRICTEST =
  `--strict --module nodenext --target es2022 --lib es2022,dom --skipLibCheck --declaration --outDir out
  --noUncheckedIndexedAccess --noPropertyAccessFromIndexSignature`.split(/\s+/);

export const PASSED: Ran = { status: 0, stdout: "", stderr: "" };

export type Files = Record<string, string>;
export type Ran = { status: number; stdout: string; stderr: string };
export type LooseTool = Tool<unknown, unknown, Record<string, unknown> | object>;

const folders: string[] = [];
afterAll(() => {
  for (const folder of folders) rmSync(folder, { recursive: true });
});

/** A folder outside the package, with these files and with the package installed. */
export function project(files: Files): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "toolhaft-compiler-")));
  folders.push(folder);
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(ROOT, join(folder, "node_modules/toolhaft"));
  write(folder, { "package.json": '{ "type": "module" }', ...files });
  return folder;
}

export function write(folder: string, files: Files): void {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
}

export function node(folder: string, parameters: string[], binary = process.execPath): Promise<Ran> {
  return new Promise((resolve) => {
    execFile(binary, parameters, { cwd: folder, maxBuffer: 2 ** 28 }, (error, stdout, stderr) =>
      resolve({ status: error ? Number(error.code ?? -1) : 0, stdout, stderr }),
    );
  });
}

let builds = 0;

/** Bundles a file with the plugin and imports the result. */
export async function bundled<Exports = Record<string, LooseTool>>(
  folder: string,
  entry = "tools.ts",
): Promise<Exports> {
  const outfile = join(folder, `dist/${builds++}.js`);
  const options = {
    bundle: true,
    format: "esm",
    target: "es2022",
    logLevel: "silent",
  } as const;
  await build({
    ...options,
    external: ["toolhaft"],
    entryPoints: [join(folder, entry)],
    outfile,
    plugins: [toolhaft.esbuild()],
  });
  return (await import(pathToFileURL(outfile).href)) as Exports;
}

/** The exports of one source, which may use `tool` and the marker types without importing them. */
export function compiled<Exports = Record<string, LooseTool>>(source: string, others: Files = {}): Promise<Exports> {
  return bundled<Exports>(project({ "tools.ts": `import { tool } from "toolhaft"; ${MARKERS}${source}`, ...others }));
}
