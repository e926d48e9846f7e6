import { existsSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { createUnplugin, type UnpluginInstance } from "unplugin";
import { markFunctions } from "./compile.js";
import { isUserSource } from "./user-source.js";

/**
 * Makes `tool(fn)` work for `@tool` functions in a bundle: add `toolhaft.vite()`, `toolhaft.esbuild()` and so
 * on to its plugins.
 */
const toolhaft: UnpluginInstance<undefined, false> = createUnplugin(() => ({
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
