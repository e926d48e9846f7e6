import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, extname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import {
  type API,
  type CompilerOptions,
  JsxEmit,
  ModuleKind,
  ModuleResolutionKind,
  type RawCompilerOptions,
  ScriptTarget,
} from "typescript/sync";
import { SetupError } from "../protocol/errors.js";
import { fingerprint, placesAbove } from "./fingerprint.js";

/** The user's own settings for a file. A folder with no tsconfig.json has none, which is fine. */
export type Project = {
  /** The parser gives these two, though its types leave them out. */
  options: CompilerOptions & { baseUrl?: string; pathsBasePath?: string };
  fileNames: string[];
  /** Every file that was read or looked for to learn this. */
  configFiles: string[];
};

type Config = Project & { references: string[]; stamp: string };

const configs = new WeakMap<API, Map<string, Config>>();
const DECLARES_GLOBALS = /\bdeclare\s+(global|module)\b/;
const IS_MODULE = /\b(import|export|require)\b/;

export function projectOf(api: API, file: string): Project {
  const places = placesAbove(file, "tsconfig.json");
  const nearest = places.findIndex((place) => existsSync(place));
  if (nearest === -1) return { options: {}, fileNames: [], configFiles: places };
  const root = readConfig(api, places[nearest] as string);
  // A solution file, as in Vite's templates, only points at the real ones.
  const candidates = [root, ...root.references.filter((path) => existsSync(path)).map((path) => readConfig(api, path))];
  const { options, fileNames } = candidates.find((config) => config.fileNames.includes(file)) ?? root;
  return {
    options,
    fileNames,
    configFiles: [...places.slice(0, nearest), ...candidates.flatMap((config) => config.configFiles)],
  };
}

function readConfig(api: API, path: string): Config {
  const byPath = configs.get(api) ?? new Map<string, Config>();
  configs.set(api, byPath);
  const known = byPath.get(path);
  if (known && known.stamp === known.configFiles.map(fingerprint).join()) return known;
  const configFiles = [...withBases(api, path, new Set())];
  const stamp = configFiles.map(fingerprint).join();
  // Its errors are not ours to raise: most are options that TypeScript 5 has and 7 has dropped.
  const { options, fileNames, projectReferences = [] } = api.parseConfigFile(path);
  const references = projectReferences.map(({ path: to }) =>
    extname(to) === ".json" ? to : join(to, "tsconfig.json"),
  );
  const config = { options, fileNames: fileNames.map((name) => resolve(name)), configFiles, references, stamp };
  byPath.set(path, config);
  return config;
}

function withBases(api: API, path: string, found: Set<string>): Set<string> {
  if (found.has(path)) return found;
  found.add(path);
  const { config, error } = api.readConfigFile(path);
  if (error) throw new SetupError(`${path}:${(error.startPosition?.line ?? 0) + 1}: ${error.text} Fix the file.`);
  for (const name of [(config as { extends?: string | string[] } | undefined)?.extends ?? []].flat()) {
    const base = tryResolve(name, path) ?? tryResolve(`${name}/tsconfig.json`, path);
    if (base?.endsWith(".json")) withBases(api, base, found);
  }
  return found;
}

function tryResolve(specifier: string, from: string): string | undefined {
  try {
    return createRequire(from).resolve(specifier);
  } catch {
    return undefined;
  }
}

/** Files that add to other files' types without being imported. The rest of the project cannot matter. */
export function ambientFiles({ fileNames }: Project): string[] {
  return fileNames.filter((name) => {
    if (!/\.[cm]?tsx?$/.test(name) || !existsSync(name)) return false;
    const text = readFileSync(name, "utf8");
    return DECLARES_GLOBALS.test(text) || !IS_MODULE.test(text) || /\.d\.[cm]?ts$/.test(name);
  });
}

/**
 * Takes from the user's options only what says where types are. The rest is fixed, so that a schema is the
 * same everywhere.
 */
export function checkerOptions({ options }: Project, file: string): RawCompilerOptions {
  const { baseUrl, rootDirs, typeRoots, moduleSuffixes, lib, types = ["*"], customConditions = [] } = options;
  const base = baseUrl ?? options.pathsBasePath ?? dirname(file);
  const paths = Object.entries(options.paths ?? {}).map(([alias, targets]) => [
    alias,
    targets.map((to) => resolve(base, to)),
  ]);
  return {
    rootDirs,
    typeRoots,
    moduleSuffixes,
    lib,
    types,
    customConditions: ["node", ...customConditions],
    paths: {
      // TypeScript 7 has no baseUrl, and this means the same.
      ...(baseUrl && { "*": [join(baseUrl, "*")] }),
      // The command may be installed elsewhere than the file that it reads.
      ...(!tryResolve("toolhaft/package.json", file) && {
        toolhaft: [fileURLToPath(new URL("../index.d.ts", import.meta.url))],
      }),
      ...Object.fromEntries(paths),
    },
    strict: true,
    allowJs: true,
    noEmit: true,
    resolveJsonModule: true,
    allowImportingTsExtensions: true,
    jsx: JsxEmit.Preserve,
    target: ScriptTarget.ESNext,
    module: ModuleKind.Preserve,
    moduleResolution: ModuleResolutionKind.Bundler,
  };
}

/** JavaScript that Node 20 runs. */
export function emitOptions({ options }: Project, file: string): RawCompilerOptions {
  const {
    experimentalDecorators,
    emitDecoratorMetadata,
    verbatimModuleSyntax,
    jsxFactory,
    jsxFragmentFactory,
    jsxImportSource,
  } = options;
  const isCommonJs = file.endsWith(".cts");
  return {
    experimentalDecorators,
    emitDecoratorMetadata,
    jsxFactory,
    jsxFragmentFactory,
    jsxImportSource,
    verbatimModuleSyntax: verbatimModuleSyntax && !isCommonJs,
    useDefineForClassFields:
      options.useDefineForClassFields ?? (options.target ?? ScriptTarget.ESNext) >= ScriptTarget.ES2022,
    jsx: options.jsx === JsxEmit.React ? JsxEmit.React : JsxEmit.ReactJSX,
    target: ScriptTarget.ES2022,
    module: isCommonJs ? ModuleKind.CommonJS : ModuleKind.ESNext,
  };
}
