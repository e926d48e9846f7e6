import { readFileSync } from "node:fs";
import type { LoadHook } from "node:module";
import { fileURLToPath } from "node:url";
import { isUserSource, mayNeedMarks } from "../compiler/user-source.js";

/** A module hook that marks the `@tool` functions of the files that jiti leaves to Node. */
export const load: LoadHook = async (url, context, next) => {
  const loaded = await next(url, context);
  const file = url.startsWith("file:") ? fileURLToPath(url) : "";
  const source = loaded.format !== "commonjs" && isUserSource(file) ? readFileSync(file, "utf8") : "";
  if (!mayNeedMarks(source)) return loaded;
  const marked = (await import("../compiler/compile.js")).markFunctions(file, source);
  return marked ? { ...loaded, source: marked.value.toString() } : loaded;
};
