// Builds dist/ for `import` and dist/cjs/ for `require`. Both are bundled, since Node spends about a millisecond on
// each file that it loads. tsc writes the declarations.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "rolldown";
import manifest from "../package.json" with { type: "json" };
import { bundleSandbox } from "./bundle-sandbox.js";
import { inlineAssets } from "./inline-assets.js";
import { peerLoaders, requiredPeers } from "./peer-loaders.js";

/** Files that Node or a bundler is given by path, so that no import leads to them. */
const LOADED_BY_PATH = [
  "cli/marking-hook",
  "cli/reload-hook",
  "compiler/compile",
  "compiler/loader-hooks",
  "compiler/next-loader",
  "compiler/operations",
  // test/cli/loading.test.ts runs these two in a process of their own.
  "cli/load-module",
  "cli/load-tools",
];

/** In files of their own, so that a user's bundler can leave them out together with all that they import. */
const SEPARABLE = ["arguments/partial-arguments", "providers/text/text-protocol"];

/** Jest cannot `require` an ES module, so the CommonJS build holds a copy of each dependency that is only that. */
const ESM_ONLY = ["@noble/hashes", "devalue", "image-meta", "stemmer", "typebox"];

const nameOf = (path) => /dist\/(.+)\.js$/.exec(path)?.[1] ?? [];
const inputOf = (names) => Object.fromEntries(names.map((name) => [name, `src/${name}.ts`]));
const isPackage = (specifier, _importer, isResolved) => !isResolved && !/^(\.|src\/)/.test(specifier);
const targets = Object.values(manifest.exports);

/** Whether importing `tool` or `toolbox` loads this module. Those share a chunk, where the default would make dozens. */
function isCore(id, graph) {
  const importers = new Set([id]);
  for (const file of importers) for (const importer of graph.getModuleInfo(file).importers) importers.add(importer);
  return [...importers].some((file) => /src.(tool.tool|toolbox.toolbox)\.ts$/.test(file));
}

const CHUNKS = {
  // One folder deep, like src/cli and src/compiler. A path from `import.meta.url` must hold in a chunk too, so it
  // starts with "../", as in "../compiler/compile.js".
  chunkFileNames: "chunks/[name].js",
  minifyInternalExports: false,
  codeSplitting: { groups: [{ name: (id, graph) => (isCore(id, graph) ? "core" : null), debugName: "core" }] },
};

async function buildModules() {
  const published = [...targets.map((target) => target.default ?? target), manifest.bin.toolhaft].flatMap(nameOf);
  await build({
    input: inputOf([...published, ...LOADED_BY_PATH, ...SEPARABLE]),
    external: isPackage,
    platform: "neutral",
    plugins: [peerLoaders(), inlineAssets(), sandbox.plugin],
    output: { ...CHUNKS, dir: "dist" },
  });
}

async function buildCommonJs() {
  const isCopied = (specifier) => ESM_ONLY.some((name) => `${specifier}/`.startsWith(`${name}/`));
  await build({
    input: inputOf(targets.filter((target) => target.require).flatMap((target) => nameOf(target.default))),
    external: (specifier, ...rest) => isPackage(specifier, ...rest) && !isCopied(specifier),
    plugins: [requiredPeers(), inlineAssets(), sandbox.plugin],
    output: { ...CHUNKS, dir: "dist/cjs", format: "cjs", dynamicImportInCjs: false },
  });
  writeFileSync("dist/cjs/package.json", JSON.stringify({ type: "commonjs", sideEffects: false }));
  writeFileSync("dist/cjs/licenses.md", licensesOf(ESM_ONLY));
}

function licensesOf(names) {
  return names.map((name) => `# ${name}\n\n${licenseOf(name)}`).join("\n");
}

function licenseOf(name) {
  const file = readdirSync(`node_modules/${name}`).find((each) => /^license/i.test(each));
  return readFileSync(`node_modules/${name}/${file}`, "utf8");
}

async function buildDeclarations() {
  const tsc = spawn(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "tsconfig.build.json"], {
    stdio: "inherit",
  });
  const [status] = await once(tsc, "exit");
  if (status !== 0) process.exitCode = 1;
}

rmSync("dist", { recursive: true, force: true });
const sandbox = await bundleSandbox();
await Promise.all([buildDeclarations(), buildModules(), buildCommonJs()]);
writeFileSync("dist/adapters/code/licenses.md", licensesOf(sandbox.packages));
for (const file of readdirSync("dist", { recursive: true, encoding: "utf8" })) {
  if (file.endsWith(".d.ts") && !/^(cli|compiler)\b/.test(file)) cpSync(`dist/${file}`, `dist/cjs/${file}`);
}
