import type { Command } from "commander";
import { contextOption, jsonOption, toolsArgument } from "../options.js";
import { printJson } from "../output.js";

export function listCommand(program: Command): void {
  program
    .command("list")
    .description("show the tools as the model sees them")
    .addArgument(toolsArgument())
    .addOption(contextOption())
    .addOption(jsonOption("the specs"))
    .action(async (file: string, options: { context?: string }) => {
      const { loadTools } = await import("../load-tools.js");
      const { box, context } = await loadTools(file, options);
      printJson(box.specs({ context }));
    });
}
