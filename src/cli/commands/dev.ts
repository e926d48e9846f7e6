import type { Command } from "commander";
import type { DevOptions } from "../dev/dev.js";
import {
  contextOption,
  modelOption,
  modelUrlOption,
  splitAddresses,
  readPort,
  storeOption,
  toolsArgument,
} from "../options.js";

const FOOTER = `
Open the address that it prints. The page reloads the tools when you save them.

Example:
  toolhaft dev tools.ts --context context.ts --model anthropic:NAME`;

export function devCommand(program: Command): void {
  program
    .command("dev")
    .description("see and try the tools on a local page")
    .addArgument(toolsArgument())
    .addOption(contextOption())
    .option("-p, --port <PORT>", "the port on 127.0.0.1 (default: any free one)", readPort)
    .addOption(modelOption())
    .addOption(modelUrlOption())
    .option("--instructions <TEXT>", "the chat's system prompt")
    .addOption(storeOption())
    .addHelpText("after", FOOTER)
    .action(async (file: string, options: DevOptions) =>
      (await import("../dev/dev.js")).dev(file, splitAddresses(file, options)),
    );
}
