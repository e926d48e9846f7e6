import type { Command } from "commander";
import { UsageError } from "../exit.js";

export function generateCommand(program: Command): void {
  program
    .command("generate")
    .description("write the tools of a file of @tool functions")
    .argument("<FILE>", "a TypeScript file of @tool functions")
    .option("--out <FILE>", "where to write the module")
    .option("--check", "write nothing, and fail if the module is out of date")
    .action(() => {
      throw new UsageError("This build has no compiler.");
    });
}
