import { SetupError } from "../../protocol/errors.js";

/** The migrations that a store at `version` still needs. Migration n takes format n to n + 1; an empty store is 0. */
export function pendingMigrations(label: string, version: unknown, migrations: readonly string[]): string[] {
  if (typeof version !== "number" || !Number.isInteger(version) || version < 0) {
    throw new SetupError(`${label} is damaged: toolhaft_format holds no version. Restore it from a backup.`);
  }
  if (version > migrations.length) {
    throw new SetupError(
      `${label} has format ${version}, and this Toolhaft reads up to format ${migrations.length}. Upgrade Toolhaft.`,
    );
  }
  return migrations.slice(version);
}
