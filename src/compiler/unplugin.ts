import { createUnplugin } from "unplugin";
import { markForBundler } from "./mark-for-bundler.js";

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
      return markForBundler(id, source, (file) => this.addWatchFile(file));
    },
  },
}));

export default toolhaft;
