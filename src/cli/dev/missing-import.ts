import { createJiti } from "jiti";
import { messageOf } from "../text.js";

export type MissingImport = { specifier: string; importer: string };

// The first ending is Node's and the second is jiti's.
const NOT_FOUND = /^Cannot find (?:module|package) '(.+?)'(?: imported from |.*\nRequire stack:\n- )(.+)/;

/** The import that a load failed for want of, if it did. */
export function missingImportOf(thrown: unknown): MissingImport | undefined {
  if (!(thrown instanceof Error)) return undefined;
  const [, specifier, importer] = NOT_FOUND.exec(messageOf(thrown)) ?? [];
  return specifier && importer ? { specifier, importer } : missingImportOf(thrown.cause);
}

/** Only the loader knows where it would look: for other endings, an index, an alias of tsconfig.json or a package. */
export function isThereNow({ specifier, importer }: MissingImport): boolean {
  try {
    return createJiti(importer, { tsconfigPaths: true }).esmResolve(specifier, { try: true }) !== undefined;
  } catch {
    // A tsconfig.json or package.json may be half written.
    return false;
  }
}
