// Node takes about a millisecond to load a module, and the root entry reaches a hundred. This merges them into a few chunks
// and leaves a re-export at each old path, so the rest of dist/ is untouched and every module still exists once.
import { readFileSync, rmSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { build } from "rolldown";

const DIST = resolve(import.meta.dirname, "../dist");

/** The files that these import statically, themselves included. */
function reachedFrom(...entries) {
  const files = new Set(entries.map((entry) => join(DIST, entry)));
  for (const file of files) {
    const imports = readFileSync(file, "utf8").matchAll(/^(?:import|export) .* from "(\..*)";$/gm);
    for (const [, path] of imports) files.add(resolve(dirname(file), path));
  }
  return files;
}

const all = reachedFrom("index.js");
// A user's bundler splits between files, so what it can leave out or load later needs a chunk of its own.
const chunks = {
  core: reachedFrom("tool/tool.js", "toolbox/toolbox.js"),
  extensions: reachedFrom("pipeline/extensions.js"),
  rest: all,
};
const chunkOf = (file) =>
  file === join(DIST, "index.js") ? null : Object.keys(chunks).find((name) => chunks[name].has(file));

rmSync(join(DIST, "chunks"), { recursive: true, force: true });
await build({
  input: Object.fromEntries([...all].map((file) => [relative(DIST, file).slice(0, -".js".length), file])),
  external: (id, importer) => importer !== undefined && !all.has(resolve(dirname(importer), id)),
  platform: "neutral",
  preserveEntrySignatures: "allow-extension",
  output: {
    dir: DIST,
    chunkFileNames: "chunks/[name].js",
    minifyInternalExports: false,
    codeSplitting: { includeDependenciesRecursively: false, groups: [{ name: chunkOf, debugName: "root" }] },
  },
});
