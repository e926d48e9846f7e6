import type { Command } from "commander";
import type { RunOptions } from "../calls/run-reply.js";
import {
  contextOption,
  jsonOption,
  pauseOption,
  storeOption,
  strictOption,
  toolsArgument,
  yesOption,
} from "../options.js";

const FOOTER = `
REPLY is JSON from OpenAI Chat, OpenAI Responses, Anthropic or Gemini: the whole
response, the assistant message, or a conversation that ends in it. A list of
{ id, name, arguments } works too.

Example:
  toolhaft run tools.ts reply.json --context context.json`;

export function runCommand(program: Command): void {
  program
    .command("run")
    .description("run the calls in a saved model reply")
    .addArgument(toolsArgument())
    .argument("<REPLY>", "a file, or - for standard input")
    .addOption(contextOption())
    .addOption(yesOption())
    .addOption(storeOption())
    .addOption(pauseOption())
    .option("--key <KEY>", "names this turn in the store (default: made from its calls)")
    .addOption(strictOption('the request was made with strict: "auto"'))
    .addOption(jsonOption("the messages to send back"))
    .addHelpText("after", FOOTER)
    .action(async (file: string, reply: string, options: RunOptions) => {
      await (await import("../calls/run-reply.js")).runReply(file, reply, options);
    });
}
