import { existsSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import type { SourceMap } from "magic-string";
import { markFunctions } from "./compile.js";
import { isUserSource } from "./user-source.js";

/** A bundler's module with its `@tool` functions marked, or undefined if it needs no change. */
export function markForBundler(
  id: string,
  source: string,
  watch: (file: string) => void,
): { code: string; map: SourceMap } | undefined {
  const marked = isAbsolute(id) && isUserSource(id) && existsSync(id) ? markFunctions(resolve(id), source) : undefined;
  if (!marked) return undefined;
  // A bundler does not watch files that are imported only for their types.
  for (const file of marked.dependencies) if (isUserSource(file) && existsSync(file)) watch(file);
  return {
    code: marked.value.toString(),
    map: marked.value.generateMap({ source: id, hires: "boundary", includeContent: true }),
  };
}
