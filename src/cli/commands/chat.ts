import { type Command, InvalidArgumentError } from "commander";
import type { ChatOptions } from "../chat/chat.js";
import {
  contextOption,
  modelOption,
  modelUrlOption,
  splitAddresses,
  storeOption,
  toolsArgument,
  yesOption,
} from "../options.js";

const FOOTER = `
The key comes from OPENAI_API_KEY, ANTHROPIC_API_KEY or GEMINI_API_KEY, and the
provider's client package from your project.

Example, with a local server:
  toolhaft chat tools.ts --model openai:local --model-url http://127.0.0.1:8080/v1`;

export function chatCommand(program: Command): void {
  program
    .command("chat")
    .description("talk to a model that has the tools")
    .addArgument(toolsArgument())
    .addOption(modelOption().makeOptionMandatory())
    .addOption(modelUrlOption())
    .option("--instructions <TEXT>", "the system prompt")
    .option("--max-steps <N>", "how often the model may be asked in a turn (default: 20)", readSteps)
    .option("--thread <ID>", "keep the conversation in the store under this id, and go on with it")
    .addOption(contextOption())
    .addOption(yesOption())
    .addOption(storeOption())
    .addHelpText("after", FOOTER)
    .action(async (file: string, options: ChatOptions) =>
      (await import("../chat/chat.js")).chat(file, splitAddresses(file, options)),
    );
}

function readSteps(text: string): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new InvalidArgumentError("It must be a whole number of 1 or more.");
}
