import { readFileSync } from "node:fs";
import type { LoadHook, ResolveHook } from "node:module";
import { fileURLToPath } from "node:url";
import { markFunctions, toJavaScript } from "./compile.js";
import { isUserSource } from "./user-source.js";

const TYPESCRIPT = /\.([cm]?ts|tsx)$/;
// On Node 20, the `require` of a file that a hook has supplied cannot load an ES module, such as this package.
const REQUIRE_OURS =
  "require = new Proxy(require, { apply: (hooked, _, [id]) => " +
  '(id.split("/")[0] === "toolhaft" ? module.require(id) : hooked(id)) });';

/** What Node cannot find may be how TypeScript names a file: "./a.js" for a.ts, no ending, or a path alias. */
export const resolve: ResolveHook = async (specifier, context, nextResolve) => {
  try {
    return await nextResolve(specifier, context);
  } catch (error) {
    const { parentURL } = context;
    if (!parentURL?.startsWith("file:") || !isUserSource(fileURLToPath(parentURL))) throw error;
    const { createJiti } = await import("jiti");
    const url = createJiti(fileURLToPath(parentURL), { tsconfigPaths: true, fsCache: false }).esmResolve(specifier, {
      try: true,
    });
    if (!url) throw error;
    return { url, shortCircuit: true };
  }
};

export const load: LoadHook = async (url, context, nextLoad) => {
  const file = url.startsWith("file:") ? fileURLToPath(url) : "";
  if (!isUserSource(file)) return nextLoad(url, context);
  const source = readFileSync(file, "utf8");
  const marked = (): string | undefined => markFunctions(file, source)?.value.toString();
  if (TYPESCRIPT.test(file)) {
    const code = toJavaScript(file, marked() ?? source);
    return file.endsWith(".cts")
      ? { format: "commonjs", source: code.replace(/(?<=^"use strict";)/m, REQUIRE_OURS), shortCircuit: true }
      : { format: "module", source: code, shortCircuit: true };
  }
  const loaded = await nextLoad(url, context);
  return loaded.format === "module" ? { ...loaded, source: marked() ?? loaded.source } : loaded;
};
