import type { Values } from "../core.js";
import { isRecord } from "../protocol/json.js";
import { UsageError } from "./exit.js";
import { loadModule } from "./load-module.js";
import { labelOf, readJson } from "./read-file.js";
import { messageOf } from "./text.js";

/** The values of `--context`: JSON, or a module whose default export is the values or a function that returns them. */
export async function loadContext(file: string | undefined): Promise<Values> {
  if (file === undefined) return {};
  const values = /\.[cm]?[jt]sx?$/i.test(file) ? await valuesOfModule(file) : await readJson(file);
  if (isRecord(values)) return values;
  throw new UsageError(`The context in ${labelOf(file)} must be an object of values by name, such as { "user": ... }.`);
}

async function valuesOfModule(file: string): Promise<unknown> {
  const exported = (await loadModule(file)).default;
  try {
    return await (typeof exported === "function" ? exported() : exported);
  } catch (cause) {
    throw new UsageError(`The default export of ${file} threw: ${messageOf(cause)}`, { cause });
  }
}
