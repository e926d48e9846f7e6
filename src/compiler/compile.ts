// The way in for the loader, the plugin and the command. TypeScript is loaded only when the cache has no answer.
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import MagicString from "magic-string";
import { cached, type Computed } from "./cache.js";
import type { ExportedFunction, ExportPlan } from "./plan-exports.js";
import { mayNeedMarks } from "./user-source.js";

// Loaded synchronously, because the command's module loader cannot wait.
const loadCompiler = (): typeof import("./operations.js") =>
  createRequire(import.meta.url)("../compiler/operations.js");

/** The source with its `@tool` functions marked, or undefined if it needs no change. Throws for faults in them. */
export function markFunctions(file: string, source: string): Computed<MagicString> | undefined {
  if (!mayNeedMarks(source)) return undefined;
  const { value: edits, dependencies } = cached("edits", file, source, () => loadCompiler().planEdits(file, source));
  if (edits.length === 0) return undefined;
  const marked = new MagicString(source);
  for (const { start, end, text } of edits) {
    if (end === undefined) marked.appendLeft(start, text);
    else marked.update(start, end, text);
  }
  return { value: marked, dependencies };
}

/** JavaScript for a TypeScript source, with a source map that leads back to the file. */
export function toJavaScript(file: string, source: string): string {
  return cached("javascript", file, source, () => {
    const { value, dependencies } = loadCompiler().transpile(file, source, { sourceMap: true });
    const map = JSON.stringify({ ...JSON.parse(value.map ?? "{}"), sources: [pathToFileURL(file).href] });
    const address = `data:application/json;base64,${Buffer.from(map).toString("base64")}`;
    return { value: value.code.replace(/(?<=\/\/# sourceMappingURL=).*$/, address), dependencies };
  }).value;
}

/** Where a module's `@tool` functions are among its exports, for a module that is loaded unchanged. */
export function planExports(file: string, source: string): ExportPlan {
  return cached("exports", file, source, () => loadCompiler().planExports(file, source)).value;
}

/** The same places, for a module whose functions were marked as it loaded. Null if there is a fault. */
export function listExports(file: string, source: string): ExportedFunction[] | null {
  return cached("list", file, source, () => loadCompiler().listExports(file, source)).value;
}
