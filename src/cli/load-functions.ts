import type { Member } from "../toolbox/types.js";
import { UsageError } from "./exit.js";
import type { Exports } from "./load-module.js";

/** The tools of a module's `@tool` functions. It is called only for a file whose text has that tag. */
export async function loadFunctions(file: string, _exports: Exports): Promise<Member[]> {
  throw new UsageError(`${file} has @tool functions, and this build has no compiler.`);
}
