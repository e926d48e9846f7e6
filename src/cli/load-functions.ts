import { realpathSync } from "node:fs";
import { runInThisContext } from "node:vm";
import { listExports, planExports } from "../compiler/compile.js";
import type { ExportedFunction } from "../compiler/plan-exports.js";
import { SetupError } from "../protocol/errors.js";
import { type AnyFunction, markOf, type Member, tool } from "../core.js";
import type { Exports } from "./load-module.js";
import { FunctionFaults } from "./marking-loader.js";
import { readText } from "./read-file.js";

type Mark = (index: number, target: unknown, member?: string) => unknown;

/** The tools of a module's `@tool` functions. */
export async function loadFunctions(file: string, exports: Exports): Promise<Member[]> {
  const [path, source] = [realpathSync(file), await readText(file)];
  const functionAt = ({ exportName, member }: ExportedFunction): AnyFunction => {
    const exported = exports[exportName];
    return member === undefined
      ? (exported as AnyFunction)
      : (Reflect.get(exported as object, member) as AnyFunction).bind(exported);
  };
  const listed = listExports(path, source)?.map(functionAt);
  const names = new Set(listed?.flatMap((fn) => markOf(fn)?.derived.name ?? []));
  if (names.size === listed?.length) return listed.map((fn) => tool(fn));

  // A name is repeated, there is another fault to report, or a function came from a file that loaded unmarked.
  const { functions, marker } = planExports(path, source);
  const mark = runInThisContext(marker) as Mark;
  return functions.map((place, index) => {
    mark(index, exports[place.exportName], place.member);
    return tool(functionAt(place));
  });
}

/** Loading stops at the first faulty file. This adds the faults of the other exports, so that one run shows them all. */
export async function allFaults(file: string, first: FunctionFaults): Promise<FunctionFaults> {
  const source = await readText(file);
  try {
    // A module that makes its own toolbox need not export its functions.
    if (!/\btoolbox\s*[(<]/.test(source)) planExports(realpathSync(file), source);
    return first;
  } catch (thrown) {
    if (!(thrown instanceof SetupError)) throw thrown;
    return new FunctionFaults([...new Set(`${thrown.message}\n${first.message}`.split("\n"))].join("\n"));
  }
}
