import { type Command, Option } from "commander";
import type { ListOptions } from "../list-tools.js";
import { contextOption, jsonOption, strictOption, toolsArgument } from "../options.js";
import type { Provider } from "../wires.js";

const PROVIDERS: readonly Provider[] = ["openai", "openai-responses", "anthropic", "gemini"];

export function listCommand(program: Command): void {
  program
    .command("list")
    .description("show the tools as the model sees them")
    .addArgument(toolsArgument())
    .addOption(contextOption())
    .addOption(new Option("-p, --provider <NAME>", "print the JSON that this provider is sent").choices(PROVIDERS))
    .addOption(strictOption("with --provider: strict mode, where a schema allows it"))
    .addOption(jsonOption("the specs"))
    .action(async (file: string, options: ListOptions) => (await import("../list-tools.js")).listTools(file, options));
}
