import { createRequire } from "node:module";
import { join, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { createJiti } from "jiti";
import { UsageError } from "./exit.js";
import { manifest, PACKAGE_ROOT } from "./manifest.js";
import { readText } from "./read-file.js";
import { messageOf } from "./text.js";

export type Exports = Record<string, unknown>;

const { cache } = createRequire(import.meta.url);

/** Loads a user's `.ts` or `.js` module, once. A failure is a `UsageError` that names the file. */
export async function loadModule(file: string): Promise<Exports> {
  await readText(file);
  const path = resolve(file);
  try {
    return await createJiti(path, { alias: aliasesFor(path), interopDefault: true }).import<Exports>(path);
  } catch (cause) {
    throw new UsageError(`Cannot load ${file}: ${messageOf(cause)}`, { cause });
  }
}

/** The user's own files that have been loaded, for a watcher. */
export function loadedFiles(): string[] {
  return Object.keys(cache).filter((path) => !path.includes(`${sep}node_modules${sep}`));
}

/** Makes the next load read the user's own files again. Packages stay loaded. */
export function forgetModules(): void {
  for (const path of loadedFiles()) delete cache[path];
}

/** Where the user's folder has not installed the package, its name means the copy that is running. */
function aliasesFor(path: string): Record<string, string> {
  if (createJiti(path).esmResolve("toolhaft", { try: true })) return {};
  return Object.fromEntries(
    Object.entries(manifest.exports).map(([subpath, target]) => [
      `toolhaft${subpath.slice(1)}`,
      join(fileURLToPath(PACKAGE_ROOT), target),
    ]),
  );
}
