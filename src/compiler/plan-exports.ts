import type { Computed } from "./cache.js";
import { MARK, markingCode } from "./marking-code.js";
import { type Problem, problemAt, throwIfAny } from "./problems.js";
import { type Opened, withProgram } from "./session.js";
import { deriveFunctions } from "./signature/derive-function.js";
import { exportedFunctions, namesPassedToTool, type Reach } from "./signature/exported-functions.js";

export type ExportedFunction = { exportName: string; member?: string };

export type ExportPlan = {
  functions: ExportedFunction[];
  /** An expression for `(index, fn)` or `(index, owner, member)`, which marks the function at that index. */
  marker: string;
};

export function planExports(file: string, text: string): Computed<ExportPlan> {
  return withProgram(file, text, (opened) => {
    const problems: Problem[] = [];
    const reaches = offered(opened, problems);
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

/** The plan's functions without the work of deriving them, or null if there is a fault for the plan to report. */
export function listExports(file: string, text: string): Computed<ExportedFunction[] | null> {
  return withProgram(file, text, (opened) => {
    const problems: Problem[] = [];
    const functions = offered(opened, problems).map(({ exportName, member }) => ({ exportName, member }));
    return problems.length === 0 ? functions : null;
  });
}

function offered(opened: Opened, problems: Problem[]): Reach[] {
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
  return reaches;
}
