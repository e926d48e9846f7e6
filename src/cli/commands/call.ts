import type { Command } from "commander";
import {
  type CallingOptions,
  contextOption,
  jsonOption,
  pauseOption,
  storeOption,
  toolsArgument,
  yesOption,
} from "../options.js";

export function callCommand(program: Command): void {
  program
    .command("call")
    .description("make one call, as a model would")
    .addArgument(toolsArgument())
    .argument("<NAME>", "the tool's name")
    .argument("[JSON]", "its arguments, or - for standard input", "{}")
    .addOption(contextOption())
    .addOption(yesOption())
    .addOption(storeOption())
    .addOption(pauseOption())
    .option("--key <KEY>", "names this call in the store, so that a repeat is replayed")
    .addOption(jsonOption("the result"))
    .addHelpText(
      "after",
      `\nExample:\n  toolhaft call tools.ts lookup_order '{"orderId": "1042"}' --context context.json`,
    )
    .action(async (file: string, name: string, json: string, options: CallingOptions) => {
      await (await import("../calls/call-tool.js")).callTool(file, name, json, options);
    });
}
