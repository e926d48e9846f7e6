import { existsSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { createUnplugin } from "unplugin";
import { markFunctions } from "./compile.js";
import { isUserSource } from "./user-source.js";

// Written out, because unplugin's own type imports every bundler's, which fails to check where one is not installed.
type Plugins = Record<"vite" | "rollup" | "rolldown" | "farm", () => { name: string }> &
  Record<"esbuild" | "bun" | "rsbuild", () => { name: string; setup(build: unknown): void | Promise<void> }> &
  Record<"webpack" | "rspack", () => { apply(compiler: unknown): void }>;

/**
 * Makes `tool(fn)` work for `@tool` functions in a bundle: add `toolhaft.vite()`, `toolhaft.esbuild()` and so
 * on to its plugins.
 */
const toolhaft: Plugins = createUnplugin<undefined, false>(() => ({
  name: "toolhaft",
  // Types and comments must still be there.
  enforce: "pre",
  transform: {
    filter: { id: { include: /\.[cm]?[jt]sx?$/, exclude: /[\\/]node_modules[\\/]/ } },
    handler(source, id) {
      const marked =
        isAbsolute(id) && isUserSource(id) && existsSync(id) ? markFunctions(resolve(id), source) : undefined;
      if (!marked) return undefined;
      // A bundler does not watch files that are imported only for their types.
      for (const file of marked.dependencies) if (isUserSource(file) && existsSync(file)) this.addWatchFile(file);
      return {
        code: marked.value.toString(),
        map: marked.value.generateMap({ source: id, hires: "boundary", includeContent: true }),
      };
    },
  },
}));

export default toolhaft;
