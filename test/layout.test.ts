import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { build } from "esbuild";
import { expect, it } from "vitest";

const SOURCE = join(import.meta.dirname, "../src");
const CORE = ["context", "journal", "stores", "pipeline", "tool", "toolbox", "agent"];
const ORDER = [
  "protocol",
  "schema",
  "arguments",
  ...CORE,
  "providers",
  "index.ts",
  "core.ts",
  "adapters",
  "testing",
  "compiler",
  "cli",
];
const folderOf = (file: string): string => file.split(sep)[0] as string;

/** Each source file with the files that it imports, types and lazy imports included. */
const IMPORTS = new Map(
  readdirSync(SOURCE, { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".ts"))
    .map((name) => {
      const found = readFileSync(join(SOURCE, name), "utf8").matchAll(/(?:from |import\()"(\.[^"]+)\.js"/g);
      return [name, Array.from(found, ([, path]) => join(dirname(name), `${path}.ts`))];
    }),
);

function importsWhere(isFault: (file: string, target: string) => boolean): string[] {
  expect(IMPORTS.size).toBeGreaterThan(ORDER.length);
  return [...IMPORTS].flatMap(([file, targets]) =>
    targets.filter((target) => isFault(file, target)).map((target) => `${file} imports ${target}`),
  );
}

it("lets a folder import only from the folders above it", () => {
  const rankOf = (file: string): number => ORDER.indexOf(folderOf(file));
  expect(importsWhere((file, target) => rankOf(target) < 0 || rankOf(target) > rankOf(file))).toEqual([]);
});

it("lets adapters and the command reach the core only through core.ts", () => {
  // The durable stores are entries of their own, as they are for users.
  const isInside = (target: string): boolean =>
    CORE.includes(folderOf(target)) && !/^stores.(sqlite|postgres)/.test(target);
  expect(importsWhere((file, target) => ["adapters", "cli"].includes(folderOf(file)) && isInside(target))).toEqual([]);
});

it("has no import circle", () => {
  const leadsTo = (from: string, goal: string): boolean => {
    const reached = new Set([from]);
    for (const file of reached) for (const next of IMPORTS.get(file) ?? []) reached.add(next);
    return reached.has(goal);
  };
  expect(importsWhere((file, target) => leadsTo(target, file))).toEqual([]);
});

it("keeps Node's modules and the compiler out of the root entry", async () => {
  const entry = join(SOURCE, "index.ts");
  const { metafile } = await build({
    entryPoints: [entry],
    bundle: true,
    platform: "browser",
    format: "esm",
    write: false,
    metafile: true,
  });
  expect(Object.keys(metafile.inputs).filter((path) => /\/(compiler|adapters|cli|typescript)\//.test(path))).toEqual(
    [],
  );
});
