import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { fingerprint, hashOf, placesAbove } from "./fingerprint.js";

/** A result, and the files whose change, arrival or removal would alter it. */
export type Computed<Value> = { value: Value; dependencies: string[] };

type Entry<Value> = { key: string; value: Value; fingerprints: Record<string, string> };

let compilerVersion: string | undefined;

/** Keeps one entry on disk for each kind of work on each file. */
export function cached<Value>(
  kind: string,
  file: string,
  source: string,
  compute: () => Computed<Value>,
): Computed<Value> {
  const path = join(cacheFolder(file), `${hashOf(`${kind}:${file}`)}.json`);
  const key = hashOf(`${(compilerVersion ??= versionOfCompiler())}:${source}`);
  const entry = readEntry<Value>(path, key);
  if (entry) return { value: entry.value, dependencies: Object.keys(entry.fingerprints) };

  const started = Date.now();
  const { value, dependencies } = compute();
  const fingerprints = Object.fromEntries(dependencies.map((dependency) => [dependency, fingerprint(dependency)]));
  // A file saved during the work may have been read before the change.
  const isSettled = (dependency: string): boolean =>
    (statSync(dependency, { throwIfNoEntry: false })?.ctimeMs ?? 0) < started + 1;
  if (dependencies.every(isSettled)) writeEntry(path, { key, value, fingerprints });
  return { value, dependencies };
}

function versionOfCompiler(): string {
  const require = createRequire(import.meta.url);
  const manifests = ["../../package.json", "typescript/package.json"].map((name) => fingerprint(require.resolve(name)));
  // The time tells builds of one version apart.
  return [...manifests, statSync(fileURLToPath(import.meta.url)).mtimeMs].join();
}

/** Entries hold code that will run, so they never go in a folder that other users can write to. */
function cacheFolder(file: string): string {
  if (process.env.TOOLHAFT_CACHE_DIR) return process.env.TOOLHAFT_CACHE_DIR;
  const modules = placesAbove(file, "node_modules").find((folder) => existsSync(folder));
  return join(modules ? join(modules, ".cache") : process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "toolhaft");
}

function readEntry<Value>(path: string, key: string): Entry<Value> | undefined {
  try {
    const entry = JSON.parse(readFileSync(path, "utf8")) as Entry<Value>;
    const isFresh =
      entry.key === key && Object.entries(entry.fingerprints).every(([file, hash]) => fingerprint(file) === hash);
    return isFresh ? entry : undefined;
  } catch {
    // A missing or damaged entry is a miss.
    return undefined;
  }
}

function writeEntry(path: string, entry: Entry<unknown>): void {
  try {
    replaceFile(path, JSON.stringify(entry));
  } catch {
    // On a read-only disk, every start is a cold one.
  }
}

/** Readers see the old text or the new, never a part. */
export function replaceFile(path: string, text: string): void {
  mkdirSync(dirname(path), { recursive: true });
  const draft = `${path}.${randomUUID()}.tmp`;
  writeFileSync(draft, text);
  renameSync(draft, path);
}
