import type { Computed } from "./cache.js";
import { MARK, markingCode } from "./marking-code.js";
import { type Problem, problemAt, throwIfAny } from "./problems.js";
import { withProgram } from "./session.js";
import { deriveFunctions } from "./signature/derive-function.js";
import { exportedFunctions, namesPassedToTool } from "./signature/exported-functions.js";

export type ExportPlan = {
  functions: { exportName: string; member?: string }[];
  /** An expression for `(index, fn)` or `(index, owner, member)`, which marks the function at that index. */
  marker: string;
};

export function planExports(file: string, text: string): Computed<ExportPlan> {
  return withProgram(file, text, (opened) => {
    const problems: Problem[] = [];
    // A function that this file, or its own, makes a tool of must not be offered again without that tool's options.
    const all = exportedFunctions(opened, problems);
    const files = new Set([opened.source, ...all.map(({ site }) => site.declaration.getSourceFile())]);
    const usedInPlace = new Map([...files].map((source) => [source, namesPassedToTool(source)]));
    const reaches = all.filter(
      ({ site }) =>
        ![opened.source, site.declaration.getSourceFile()].some((source) => usedInPlace.get(source)?.has(site.name)),
    );
    for (const { site, exportName } of reaches.filter(({ needsInstance }) => needsInstance)) {
      const fix = `Export one, as in "export const service = new ${exportName}()".`;
      problems.push(
        problemAt(site.declaration, `Method "${site.name}" has @tool, but there is no instance to call it on. ${fix}`),
      );
    }
    const derivations = deriveFunctions(
      opened.program,
      reaches.map(({ site }) => site),
      problems,
    );
    throwIfAny(problems);
    return {
      functions: reaches.map(({ exportName, member }) => ({ exportName, member })),
      marker: `(() => {${markingCode(file, derivations)} return ${MARK}; })()`,
    };
  });
}
