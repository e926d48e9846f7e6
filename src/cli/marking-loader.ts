import { existsSync } from "node:fs";
import { createRequire, register } from "node:module";
import { dirname, resolve } from "node:path";
import { createJiti, type Jiti, type JitiOptions } from "jiti";
import { markCommonJs } from "../compiler/mark-commonjs.js";
import { isUserSource, mayNeedMarks } from "../compiler/user-source.js";
import { SetupError } from "../protocol/errors.js";

/** What the compiler found wrong with a file's `@tool` functions, a line each. */
export class FunctionFaults extends SetupError {}

/** The user's files that a schema was read from. Those imported only for their types are never loaded. */
export const typeFiles = new Set<string>();

const JAVASCRIPT_IMPORT = /(?<=["'])\.\.?\/[^"'\n]+\.[cm]?js(?=["'])/g;

let isNodeHooked = false;

/** A jiti under which `tool(fn)` works, as it does under `toolhaft/register`. */
export function markingLoader(entry: string, options: JitiOptions): Jiti {
  if (/\.[cm]?js$/.test(entry)) hookNode();
  // jiti's cache is keyed on a file's own text, so it must come after the marks, which follow imported types too.
  const plain = createJiti(entry, options);
  return createJiti(entry, {
    ...options,
    fsCache: false,
    transform: (file) => ({
      code: plain.transform({ ...file, source: marked(resolve(file.filename ?? ""), file.source) }),
    }),
  });
}

function marked(file: string, source: string): string {
  if (!isUserSource(file)) return source;
  if (source.match(JAVASCRIPT_IMPORT)?.some((path) => existsSync(resolve(dirname(file), path)))) hookNode();
  if (!mayNeedMarks(source)) return source;
  const compiler = createRequire(import.meta.url)("../compiler/compile.js") as typeof import("../compiler/compile.js");
  try {
    const result = compiler.markFunctions(file, source);
    for (const path of result?.dependencies ?? []) if (isUserSource(path) && existsSync(path)) typeFiles.add(path);
    return result?.value.toString() ?? source;
  } catch (thrown) {
    throw thrown instanceof SetupError ? new FunctionFaults(thrown.message) : thrown;
  }
}

/** jiti leaves plain JavaScript to Node. A hook starts a thread, so only a project that has such files gets one. */
function hookNode(): void {
  if (isNodeHooked) return;
  isNodeHooked = true;
  markCommonJs();
  register("../cli/marking-hook.js", import.meta.url);
}
