import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { createJiti } from "jiti";
import { FunctionFaults } from "../marking-loader.js";

export type Import = { specifier: string; importer: string };

/** What may mend a load that failed: a change to one of these files, or one of these imports coming to exist. */
export type Suspects = { files: string[]; missing: Import[] };

// The first ending is Node's and the second is jiti's.
const NOT_FOUND = /^Cannot find (?:module|package) '(.+?)'(?: imported from |.*\nRequire stack:\n- )(.+)/;
const PLACE_AT_END = /\(([^()]+?)(?::\d+){1,2}\)$/;
const PLACE_AT_START = /^(.+?):\d+: /gm;
const SPECIFIER = /(?<=\bfrom\s*["'])[^"'\n]+/g;

/** A module that failed is not among the loaded ones, so only the error can name it. */
export function suspectsOf(thrown: unknown): Suspects {
  if (!(thrown instanceof Error)) return { files: [], missing: [] };
  if (thrown instanceof FunctionFaults) return suspectsOfFaults(thrown.message);
  const [, specifier, importer] = NOT_FOUND.exec(thrown.message) ?? [];
  if (specifier && importer) return { files: [importer], missing: [{ specifier, importer }] };
  const { files, missing } = suspectsOf(thrown.cause);
  const path = PLACE_AT_END.exec(thrown.message)?.[1];
  return { files: path === undefined ? files : [...files, resolve(path)], missing };
}

/** A fault of a `@tool` function names a type that is unknown, but not the import that should have brought it. */
function suspectsOfFaults(faults: string): Suspects {
  const named = Array.from(faults.matchAll(PLACE_AT_START), ([, path = ""]) => resolve(path));
  const files = [...new Set(named)].filter((file) => existsSync(file));
  const imports = files.flatMap((importer) =>
    (readFileSync(importer, "utf8").match(SPECIFIER) ?? []).map((specifier) => ({ specifier, importer })),
  );
  return { files, missing: imports.filter((each) => !exists(each)) };
}

/** Only the loader knows where it would look: for other endings, an index, an alias of tsconfig.json or a package. */
export function exists({ specifier, importer }: Import): boolean {
  try {
    return createJiti(importer, { tsconfigPaths: true }).esmResolve(specifier, { try: true }) !== undefined;
  } catch {
    // A tsconfig.json or package.json may be half written.
    return false;
  }
}
