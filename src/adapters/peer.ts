import { SetupError } from "../protocol/errors.js";

/**
 * An optional peer dependency, loaded when it is first needed. The result gives the module, or throws the install
 * command. `load` holds a literal `require` of the package, which scripts/peer-loaders.js explains.
 */
/* @__NO_SIDE_EFFECTS__ */
export function optionalPeer<Module>(packageName: string, load: () => Module): (neededBy: string) => Module {
  return (neededBy) => {
    try {
      return load();
    } catch (cause) {
      throw peerFailure(packageName, neededBy, cause);
    }
  };
}

/** The same for the command, which is never bundled and can wait. */
export async function importPeer<Module>(
  packageName: string,
  neededBy: string,
  load: () => Promise<Module>,
): Promise<Module> {
  return load().catch((cause: unknown) => Promise.reject(peerFailure(packageName, neededBy, cause)));
}

/**
 * What to throw when a peer did not load. A peer that only some of a subpath's users install is loaded inside a
 * `try` that ends in this, because bundlers forgive a missing package only there.
 */
export function peerFailure(packageName: string, neededBy: string, cause: unknown): unknown {
  // A package that is there but fails to load has its own, better, message.
  if (!isMissing(packageName, cause)) return cause;
  const fix = `Install it with: npm install ${packageName}`;
  return new SetupError(`${neededBy} needs the package "${packageName}". ${fix}`, { cause });
}

function isMissing(packageName: string, thrown: unknown): boolean {
  const { message = "" } = thrown as { message?: string };
  // The first quoted name is what was not found. The rest is the importer's path, which may hold the peer's name.
  const sought = /^(?:Cannot find \w+|Dynamic require of) ['"]([^'"]+)['"]/.exec(message)?.[1] ?? "";
  return `${sought}/`.startsWith(`${packageName}/`);
}

/** Compares versions such as "7.0.70" by their three numbers. */
export function isAtLeast(version: string, least: string): boolean {
  return version.localeCompare(least, "en", { numeric: true }) >= 0;
}
