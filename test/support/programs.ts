import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";

const PROGRAMS = new URL("../integration/programs/", import.meta.url);

/** Loads a package that `npm ci --prefix test/integration/programs` installed. */
export const requireProgram: NodeJS.Require = createRequire(PROGRAMS);

/** The path of a command from those packages. */
export function programPath(name: string): string {
  return fileURLToPath(new URL(`node_modules/.bin/${name}`, PROGRAMS));
}
