import { createHash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";

const known = new Map<string, { stamp: string; hash: string }>();

export function hashOf(content: string | Uint8Array): string {
  return createHash("sha256").update(content).digest("base64url");
}

/** A hash of a file's content, or "" if there is no such file. Many tool files share imports, so each is read once. */
export function fingerprint(file: string): string {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile()) return "";
  const stamp = [stats.ino, stats.size, stats.mtimeMs, stats.ctimeMs].join();
  if (known.get(file)?.stamp !== stamp) known.set(file, { stamp, hash: hashOf(readFileSync(file)) });
  return known.get(file)?.hash ?? "";
}

/** Where a file of this name could be, from beside `file` up to the root. */
export function placesAbove(file: string, name: string): string[] {
  const folder = dirname(file);
  return folder === file ? [] : [join(folder, name), ...placesAbove(folder, name)];
}
