import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { build } from "esbuild";
import { expect, it } from "vitest";

const SOURCE = join(import.meta.dirname, "../src");
const ORDER =
  "protocol schema context arguments journal pipeline tool toolbox agent providers adapters testing compiler cli".split(
    " ",
  );
const rankOf = (file: string): number => ORDER.indexOf(relative(SOURCE, file).split(sep)[0] as string);

it("lets a folder import only from the folders above it", () => {
  const files = readdirSync(SOURCE, { recursive: true, encoding: "utf8" }).filter(
    (name) => name.endsWith(".ts") && name !== "index.ts",
  );
  const faults = files.flatMap((name) => {
    const file = join(SOURCE, name);
    const imports = Array.from(readFileSync(file, "utf8").matchAll(/(?:from |import\()"(\.[^"]+)"/g), ([, path]) =>
      join(dirname(file), path!),
    );
    // The root entry gathers what is above the adapters, so what comes after may use it.
    const isAllowed = (target: string): boolean =>
      target === join(SOURCE, "index.js")
        ? rankOf(file) >= ORDER.indexOf("adapters")
        : rankOf(target) >= 0 && rankOf(target) <= rankOf(file);
    return imports
      .filter((target) => !isAllowed(target))
      .map((target) => `${name} imports ${relative(SOURCE, target)}`);
  });
  expect(files.length).toBeGreaterThan(ORDER.length);
  expect(faults).toEqual([]);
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
