import { createRequire, Module } from "node:module";
import { isUserSource, mayNeedMarks } from "./user-source.js";

type Compiling = { _compile: (this: unknown, source: string, file: string, ...rest: unknown[]) => unknown };

/**
 * Marks `@tool` functions in what `require` loads. Module hooks do not see those files, and on Node 20 a CommonJS
 * file that a hook has changed cannot require an ES module, such as this package.
 */
export function markCommonJs(): void {
  const prototype = Module.prototype as unknown as Compiling;
  const compile = prototype._compile;
  prototype._compile = function (source, file, ...rest) {
    if (!isUserSource(file) || !mayNeedMarks(source)) return compile.call(this, source, file, ...rest);
    const { markFunctions } = createRequire(import.meta.url)("../compiler/compile.js") as typeof import("./compile.js");
    return compile.call(this, markFunctions(file, source)?.value.toString() ?? source, file, ...rest);
  };
}
