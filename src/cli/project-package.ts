import { resolve } from "node:path";
import { createJiti } from "jiti";

/** Imports a package that the user installed: beside their tools, in the current folder, or beside the command. */
export async function importFromProject<Exports>(name: string, toolsFile: string): Promise<Exports | undefined> {
  for (const neighbour of [resolve(toolsFile), resolve("package.json"), import.meta.url]) {
    const url = createJiti(neighbour).esmResolve(name, { try: true });
    if (url) return (await import(url)) as Exports;
  }
  return undefined;
}
