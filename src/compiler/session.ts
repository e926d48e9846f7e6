import { basename, resolve } from "node:path";
import type { SourceFile } from "typescript/ast";
import { createFileSystemLayer } from "typescript/fs";
import { API, type Diagnostic, type Program, type RawCompilerOptions } from "typescript/sync";
import type { Computed } from "./cache.js";
import { placesAbove } from "./fingerprint.js";
import { throwIfAny } from "./problems.js";
import { ambientFiles, checkerOptions, emitOptions, type Project, projectOf } from "./project.js";

export type Opened = { program: Program; source: SourceFile; project: Project };

const IDLE_MILLISECONDS = 2000;
const BUILT_IN_LIBRARY = /^lib\.[\w.]*d\.ts$/;

let running: { api: API; timer: NodeJS.Timeout } | undefined;

/** One native compiler serves the files of a start, which share what it has parsed, and then ends. */
function compiler(): API {
  running ??= { api: new API(), timer: setTimeout(stop, IDLE_MILLISECONDS).unref() };
  running.timer.refresh();
  return running.api;
}

function stop(): void {
  running?.api.close();
  running = undefined;
}

/** Runs `work` on a program around one file. `text` stands in for what is on disk. */
export function withProgram<Value>(file: string, text: string, work: (opened: Opened) => Value): Computed<Value> {
  const api = compiler();
  const project = projectOf(api, file);
  const snapshot = api.createSnapshot({
    // The compiler would drop a byte order mark, which would shift every position.
    fileSystem: createFileSystemLayer([[file, text.replace(/^\uFEFF/, " ")]]),
    createPrograms: [{ rootFiles: [file, ...ambientFiles(project)], compilerOptions: checkerOptions(project, file) }],
  });
  try {
    const [program] = snapshot.operation.createdPrograms;
    throwIfBroken(file, program.getSyntacticDiagnostics(file));
    const value = work({ program, source: program.getSourceFile(file) as SourceFile, project });
    const isBuiltIn = (name: string): boolean =>
      BUILT_IN_LIBRARY.test(basename(name)) && name.includes("/@typescript/");
    const sources = program
      .getSourceFileNames()
      .filter((name) => !isBuiltIn(name))
      .map((name) => resolve(name));
    // These decide which file an import means.
    const manifests = ["package.json", "pnpm-lock.yaml"].flatMap((name) => placesAbove(file, name));
    return { value, dependencies: [...sources.filter((name) => name !== file), ...project.configFiles, ...manifests] };
  } finally {
    snapshot.dispose();
    running?.timer.refresh();
  }
}

/** TypeScript to JavaScript, one file at a time. */
export function transpile(
  file: string,
  text: string,
  extra: RawCompilerOptions = {},
): Computed<{ code: string; map?: string }> {
  const api = compiler();
  const project = projectOf(api, file);
  const compilerOptions = { ...emitOptions(project, file), ...extra };
  const output = api.transpileModule(text, { fileName: file, compilerOptions, reportDiagnostics: true });
  throwIfBroken(file, output.diagnostics?.filter(({ fileName }) => fileName !== undefined) ?? []);
  return { value: { code: output.outputText, map: output.sourceMapText }, dependencies: project.configFiles };
}

function throwIfBroken(file: string, diagnostics: readonly Diagnostic[]): void {
  throwIfAny(
    diagnostics.map(({ startPosition, text }) => ({ file, line: (startPosition?.line ?? 0) + 1, message: text })),
  );
}
