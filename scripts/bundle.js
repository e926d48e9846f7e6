// Bundles src/ into dist/, since Node spends about a millisecond on each file that it loads. tsc adds the declarations.
import { build } from "rolldown";
import manifest from "../package.json" with { type: "json" };

/** Files that Node is given by path, as a module hook or to `require`, so that no import leads the bundler to them. */
const LOADED_BY_PATH = [
  "cli/marking-hook",
  "cli/reload-hook",
  "compiler/compile",
  "compiler/loader-hooks",
  "compiler/operations",
  // test/cli/loading.test.ts runs these two in a process of their own.
  "cli/load-module",
  "cli/load-tools",
];

const published = [...Object.values(manifest.exports), manifest.bin.toolhaft].flatMap(
  (path) => /dist\/(.+)\.js$/.exec(path)?.[1] ?? [],
);

/** Whether importing `tool` or `toolbox` loads this module. Those share a chunk, where the default would make dozens. */
function isCore(id, graph) {
  const importers = new Set([id]);
  for (const file of importers) for (const importer of graph.getModuleInfo(file).importers) importers.add(importer);
  return [...importers].some((file) => /src.(tool.tool|toolbox.toolbox)\.ts$/.test(file));
}

await build({
  input: Object.fromEntries([...published, ...LOADED_BY_PATH].map((name) => [name, `src/${name}.ts`])),
  external: (specifier, _importer, isResolved) => !isResolved && !/^(\.|src\/)/.test(specifier),
  platform: "neutral",
  output: {
    dir: "dist",
    cleanDir: true,
    // One folder deep, like src/cli and src/compiler. A path from `import.meta.url` must hold in a chunk too, so it
    // starts with "../", as in "../compiler/compile.js".
    chunkFileNames: "chunks/[name].js",
    minifyInternalExports: false,
    codeSplitting: { groups: [{ name: (id, graph) => (isCore(id, graph) ? "core" : null), debugName: "core" }] },
  },
});
