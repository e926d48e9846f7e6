// What it costs to have each library: in a bundle, at start-up and on disk.
import "./prepare-peers.js";
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";
import { median, report } from "./measure.js";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const PEERS = join(ROOT, "bench/peers");

/** `imports` is the least that defines a tool and runs a model's call of it. */
type Library = { name: string; folder: string; package: string; imports: Record<string, string> };

const LIBRARIES: Library[] = [
  { name: "Toolhaft", folder: ROOT, package: "toolhaft", imports: { toolhaft: "tool, toolbox" } },
  { name: "AI SDK", folder: ROOT, package: "ai", imports: { ai: "tool, generateText" } },
  { name: "LangChain core", folder: ROOT, package: "@langchain/core", imports: { "@langchain/core/tools": "tool" } },
  { name: "LangChain", folder: ROOT, package: "langchain", imports: { langchain: "tool, createAgent" } },
  { name: "OpenAI Agents", folder: ROOT, package: "@openai/agents", imports: { "@openai/agents": "tool, Agent, run" } },
  {
    name: "Mastra",
    folder: PEERS,
    package: "@mastra/core",
    imports: { "@mastra/core/tools": "createTool", "@mastra/core/agent": "Agent" },
  },
  {
    name: "MCP SDK",
    folder: ROOT,
    package: "@modelcontextprotocol/server",
    imports: { "@modelcontextprotocol/server": "McpServer" },
  },
];

/** Zod is left out, since a user of any of these has a schema library anyway. */
async function bundled({ folder, imports }: Library): Promise<{ upFront: number; all: number }> {
  const contents = Object.entries(imports)
    .map(([from, names]) => `export { ${names} } from "${from}";`)
    .join("\n");
  const { metafile, outputFiles } = await build({
    stdin: { contents, resolveDir: folder },
    absWorkingDir: folder,
    outdir: "bundle",
    external: ["zod"],
    platform: "node",
    format: "esm",
    bundle: true,
    splitting: true,
    minify: true,
    metafile: true,
    write: false,
    logLevel: "error",
  });
  const outputs = Object.entries(metafile.outputs);
  const upFront = new Set(outputs.filter(([, { entryPoint }]) => entryPoint === "<stdin>").map(([path]) => path));
  for (const path of upFront) {
    for (const { path: next, kind } of metafile.outputs[path]?.imports ?? [])
      if (kind === "import-statement") upFront.add(next);
  }
  const sizeOf = (files: typeof outputFiles): number => sum(files.map((file) => gzipSync(file.contents).length)) / 1000;
  return {
    upFront: sizeOf(outputFiles.filter(({ path }) => upFront.has(relative(folder, path)))),
    all: sizeOf(outputFiles),
  };
}

/** CPU milliseconds in a fresh process, with Zod already loaded. */
function importTime({ folder, imports }: Library): number {
  const program = `await import("zod");
    const before = process.cpuUsage();
    for (const name of ${JSON.stringify(Object.keys(imports))}) await import(name);
    const { user, system } = process.cpuUsage(before);
    process.stdout.write(String((user + system) / 1000));`;
  return Number(execFileSync(process.execPath, ["--input-type=module", "--eval", program], { cwd: folder }));
}

type Manifest = {
  files?: string[];
  dependencies?: object;
  optionalDependencies?: object;
  peerDependencies?: object;
  peerDependenciesMeta?: Record<string, { optional?: boolean }>;
};

function manifestOf(folder: string): Manifest {
  return JSON.parse(readFileSync(join(folder, "package.json"), "utf8")) as Manifest;
}

/** Where Node would find a package from this folder. An optional one for another platform is nowhere. */
function locate(name: string, from: string): string | undefined {
  const folder = join(from, "node_modules", name);
  if (statSync(folder, { throwIfNoEntry: false })) return folder;
  return dirname(from) === from ? undefined : locate(name, dirname(from));
}

/** What npm installs with the package: dependencies, optional ones and required peers, but for Zod. */
function installed(library: Library): { packages: number; megabytes: number } {
  const folders = new Set([
    library.package === "toolhaft" ? ROOT : (locate(library.package, library.folder) as string),
  ]);
  for (const folder of folders) {
    const { dependencies, optionalDependencies, peerDependencies = {}, peerDependenciesMeta } = manifestOf(folder);
    const peers = Object.keys(peerDependencies).filter((name) => !peerDependenciesMeta?.[name]?.optional);
    for (const name of [...Object.keys({ ...dependencies, ...optionalDependencies }), ...peers]) {
      const found = name === "zod" ? undefined : locate(name, folder);
      if (found) folders.add(found);
    }
  }
  const published = (manifestOf(ROOT).files ?? []).map((name) => join(ROOT, name));
  const paths = [...folders].flatMap((folder) => (folder === ROOT ? published : [folder]));
  return { packages: folders.size - 1, megabytes: sum(paths.map(bytesAt)) / 1e6 };
}

function bytesAt(path: string): number {
  const stats = statSync(path);
  if (!stats.isDirectory()) return stats.size;
  return sum(readdirSync(path).map((name) => (name === "node_modules" ? 0 : bytesAt(join(path, name)))));
}

function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

const rounds = Array.from({ length: 5 }, () => LIBRARIES.map(importTime));
const rows = [];
for (const [position, library] of LIBRARIES.entries()) {
  const { upFront, all } = await bundled(library);
  const { packages, megabytes } = installed(library);
  rows.push({
    Library: library.name,
    Imports: Object.values(library.imports).join(", "),
    "Gzipped kB up front": upFront.toFixed(2),
    "With lazy chunks": all,
    "Import, CPU ms": median(rounds.map((round) => round[position] as number)),
    "Installed MB": megabytes,
    Dependencies: packages,
  });
}
report("Size and start-up, without Zod", rows);
