import { relative } from "node:path";
import type { Node } from "typescript/ast";
import { SetupError } from "../protocol/errors.js";

export type Problem = { file: string; line: number; message: string };

/** Notes a fault and carries on, so that one run shows them all. */
export type Report = (message: string) => void;

export function problemAt(node: Node, message: string, position = node.getStart()): Problem {
  const source = node.getSourceFile();
  return { file: source.fileName, line: source.getLineAndCharacterOfPosition(position).line + 1, message };
}

export function throwIfAny(problems: readonly Problem[]): void {
  if (problems.length === 0) return;
  const lines = problems
    .toSorted((a, b) => a.file.localeCompare(b.file) || a.line - b.line)
    .map(({ file, line, message }) => `${relative(process.cwd(), file)}:${line}: ${message}`);
  throw new SetupError([...new Set(lines)].join("\n"));
}
