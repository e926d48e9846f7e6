import { type Argument, Command } from "commander";
import { COMMANDS } from "./commands/index.js";
import { surviveStrayErrors } from "./exit.js";
import { manifest } from "./manifest.js";
import { addDocumentOptions } from "./options.js";
import { write } from "./output.js";

const FOOTER = `
TOOLS is a .ts or .js module that exports a toolbox as its default, or tools,
or @tool functions. It may also be an OpenAPI document (.json, .yaml or .yml),
with --base-url.

Exit status: 0 done, 1 a call or a check failed, 2 bad usage or an unreadable
file.`;

function termOf(argument: Argument): string {
  return argument.required ? argument.name() : `[${argument.name()}]`;
}

export function program(): Command {
  const root = new Command("toolhaft")
    .description("Run, inspect and serve tools for language models.")
    .version(manifest.version, "-v, --version", "print the version")
    .helpOption("-h, --help", "print this help")
    .helpCommand("help [COMMAND]", "print the help of a command")
    .showHelpAfterError("(add --help for usage)")
    .configureHelp({
      subcommandTerm: (command) => [command.name(), ...command.registeredArguments.map(termOf)].join(" "),
    })
    .hook("preAction", surviveStrayErrors)
    .configureOutput({ writeOut: write })
    .exitOverride()
    .addHelpText("after", FOOTER);
  for (const register of COMMANDS) register(root);
  addDocumentOptions(root);
  return root;
}
