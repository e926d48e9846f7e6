import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Command } from "commander";
import { EXIT, UsageError } from "../exit.js";
import { jsonOption } from "../options.js";
import { note, print, printJson } from "../output.js";
import { readText } from "../read-file.js";
import { messageOf, printableLine } from "../text.js";

type GenerateOptions = { out?: string; check?: boolean; json?: boolean };

const SOURCE_ENDING = /\.[cm]?[jt]sx?$/;

export function generateCommand(program: Command): void {
  program
    .command("generate")
    .description("write the tools of a file of @tool functions")
    .argument("<FILE>", "a TypeScript file of @tool functions")
    .option("--out <FILE>", "where to write the module (default: NAME.generated.ts beside FILE)")
    .option("--check", "write nothing, and fail if the module is out of date")
    .addOption(jsonOption("{ file, status }"))
    .action(generate);
}

async function generate(file: string, { out = defaultOut(file), check, json }: GenerateOptions): Promise<void> {
  const source = await readText(file);
  if (!SOURCE_ENDING.test(file)) throw new UsageError(`${file} is not a TypeScript or JavaScript file.`);
  if (!/\.([cm]?ts|m?js)$/.test(out))
    throw new UsageError(`Cannot write ${out}: give --out a name that ends in .ts or .js.`);
  const { GENERATED_HEADER, generateModule } = await import("../../compiler/generate/generate-module.js");
  const module = generateModule(resolve(file), source, resolve(out));
  // Git may check a file out with other line endings.
  const existing = existsSync(out) ? (await readText(out)).replaceAll("\r\n", "\n") : undefined;

  const tell = (status: string, line: string): void =>
    json ? printJson({ file: out, status }) : print(printableLine(line));

  if (existing === module) return tell("current", `${out} is up to date.`);
  if (check) {
    if (json) printJson({ file: out, status: existing === undefined ? "missing" : "stale" });
    const state = existing === undefined ? "is missing" : "is out of date";
    note(printableLine(`${out} ${state}. Run: toolhaft generate ${file} --out ${out}`));
    process.exitCode = EXIT.failed;
    return;
  }
  if (existing?.trim() && !existing.includes(GENERATED_HEADER)) {
    throw new UsageError(
      `${out} was not written by this command, so it is left as it is. Choose another --out, or delete it.`,
    );
  }
  const { replaceFile } = await import("../../compiler/cache.js");
  try {
    replaceFile(resolve(out), module);
  } catch (cause) {
    throw new UsageError(`Cannot write ${out}: ${messageOf(cause)}.`, { cause });
  }
  tell("written", `Wrote ${out}.`);
}

function defaultOut(file: string): string {
  return file.replace(/\.([cm]?[jt]s)x?$/, (_ending, kind: string) => `.generated.${kind === "cjs" ? "mjs" : kind}`);
}
