// The way in for the loader, the plugin and the command. TypeScript is loaded only when the cache has no answer.
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import MagicString from "magic-string";
import { cached, type Computed } from "./cache.js";
import type { ExportPlan } from "./plan-exports.js";

const PACKAGE_FOLDER = fileURLToPath(new URL("../", import.meta.url));
const TOOL_TAG = /[\s*]@tool(?![\w/-])/;
const TOOL_OF_MEMBER = /\btool\s*(<[^()]*>)?\(\s*(new\s|[\w$]+\s*[.([!])/;

// Loaded synchronously, because the command's module loader cannot wait.
const loadCompiler = (): typeof import("./operations.js") => createRequire(import.meta.url)("./operations.js");

export function isUserSource(file: string): boolean {
  return (
    /\.[cm]?[jt]sx?$/.test(file) && !/[\\/]node_modules[\\/]/.test(file) && !resolve(file).startsWith(PACKAGE_FOLDER)
  );
}

/** The source with its `@tool` functions marked, or undefined if it needs no change. Throws for faults in them. */
export function markFunctions(file: string, source: string): Computed<MagicString> | undefined {
  if (!TOOL_TAG.test(source) && !TOOL_OF_MEMBER.test(source)) return undefined;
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
