import { SetupError } from "../protocol/errors.js";

/**
 * Loads an optional peer dependency. The result gives the module, or throws the install command when it is first
 * needed, so that a subpath still imports for those who use only its other half:
 *
 *     const sdk = await optionalPeer("ai", () => import("ai"));
 *     sdk("toAiSdk()").tool(...)
 *
 * `load` holds the literal `import()`, so that bundlers and the type checker can follow it.
 */
export async function optionalPeer<Module>(
  packageName: string,
  load: () => Promise<Module>,
): Promise<(neededBy: string) => Module> {
  try {
    const module = await load();
    return () => module;
  } catch (cause) {
    return (neededBy) => {
      // A package that is there but fails to load has its own, better, message.
      if (!isMissing(packageName, cause)) throw cause;
      const fix = `Install it with: npm install ${packageName}`;
      throw new SetupError(`${neededBy} needs the package "${packageName}". ${fix}`, { cause });
    };
  }
}

/** The same, for a function that is async anyway. */
export async function importPeer<Module>(
  packageName: string,
  neededBy: string,
  load: () => Promise<Module>,
): Promise<Module> {
  return (await optionalPeer(packageName, load))(neededBy);
}

function isMissing(packageName: string, thrown: unknown): boolean {
  const { code, message = "" } = thrown as { code?: string; message?: string };
  // The first quoted name is what was not found. The rest is the importer's path, which may hold the peer's name.
  const sought = /['"]([^'"]+)['"]/.exec(message)?.[1] ?? "";
  return String(code).endsWith("MODULE_NOT_FOUND") && `${sought}/`.startsWith(`${packageName}/`);
}
