// What the model is told of the tools that its scripts can call.
import { type Caller, type Entry, isEnabled, valuesFor } from "../../core.js";
import { synchronous } from "../../protocol/synchronous.js";
import { declarationsOf, memberOf } from "./declarations.js";
import type { CodeLimits } from "./limits.js";

/** Stops at the first tool that does not fit, so the types of a large API are not all built. */
export function fitIn(room: number, entries: readonly Entry[]): boolean {
  let length = 0;
  return entries.every((entry) => (length += memberOf(entry).length + 1) <= room);
}

/** The description of `run_code`. `searchName` is that of the tool that finds the tools which are not `declared`. */
export function describeRunCode(
  declared: readonly Entry[],
  searchName: string | undefined,
  { calls, cpuMs }: CodeLimits,
  caller?: Caller,
): string {
  const usable = caller ? declared.filter((entry) => isEnabled(caller.catalog, entry, caller.context)) : declared;
  return [
    "Run a script that calls tools as `await tools.name(input)`. You see only what it returns or logs with console.log, " +
      "so filter and add up large results inside it. A call that fails throws an error with a `code`. " +
      `A script has no network, files, imports or timers, and keeps nothing for the next one. It may make ${calls} calls and compute for ${cpuMs} ms.`,
    searchName &&
      `${usable.length > 0 ? "There are more tools than these. " : ""}Find the tools that you need with ${searchName} before you write a script.`,
    (usable.length > 0 || !searchName) && describeTools(usable, caller),
  ]
    .filter(Boolean)
    .join("\n\n");
}

/** The tools' declarations, followed by their `instructions`. */
export function describeTools(entries: readonly Entry[], caller: Caller | undefined): string {
  const instructions = entries.map((entry) => {
    const { instructions: section } = entry.tool;
    if (typeof section !== "function") return section;
    return (
      caller && synchronous(section(valuesFor(caller.catalog, entry, caller.context)), "instructions", entry.spec.name)
    );
  });
  return [declarationsOf(entries), ...new Set(instructions.filter(Boolean))].join("\n\n");
}
