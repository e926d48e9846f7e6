import { type Command, Option } from "commander";
import { contextOption, readPort, storeOption, toolsArgument, yesOption } from "../options.js";
import type { ServeOptions } from "../serve/serve-tools.js";

const EXAMPLES = `
Examples:
  toolhaft serve tools.ts --context context.json
  toolhaft serve tools.ts --http 3000
  toolhaft serve tools.ts --code
  toolhaft serve api.yaml --base-url https://api.example.com --header-env Authorization=API_AUTH`;

export function serveCommand(program: Command): void {
  const add = (value: string, earlier: string[] = []): string[] => [...earlier, value];
  program
    .command("serve")
    .description("serve the tools over MCP, on standard input and output or HTTP")
    .addArgument(toolsArgument())
    .addOption(contextOption())
    .addOption(storeOption())
    .addOption(yesOption())
    .option("--list-deferred", "list deferred tools too")
    .option("--code", "serve run_code, whose scripts call the tools, in their place")
    .option("--http <PORT>", "serve at /mcp on this port, or on any free one for 0", readPort)
    .option("--host <ADDRESS>", "listen here, not on 127.0.0.1; needs a token or --verify")
    .addOption(new Option("--token <TOKEN>", "the bearer token that requests must carry").env("TOOLHAFT_TOKEN"))
    .option("--verify <FILE>", "a module whose default export says whose a token is")
    .option("--allow-host <NAME>", "another name to answer to; may be repeated", add)
    .option("--allow-origin <ORIGIN>", "a site whose pages may call; may be repeated", add)
    .addHelpText("after", EXAMPLES)
    .action(async (file: string, options: ServeOptions) => {
      await (await import("../serve/serve-tools.js")).serveTools(file, options);
    });
}
