import { type Command, InvalidArgumentError } from "commander";
import type { CheckOptions, Switch } from "../check/check-tools.js";
import { OPTIONAL_RULES, RULES, SEVERITIES } from "../check/finding.js";
import { jsonOption, strictOption } from "../options.js";
import type { Provider } from "../wires.js";

const PROVIDERS: readonly Provider[] = ["openai", "openai-responses", "anthropic", "gemini"];

const RULE_LINES = RULES.map(
  (rule) => `  ${rule.padEnd(24)}${SEVERITIES[rule]}${OPTIONAL_RULES.includes(rule) ? ", with --on" : ""}`,
);

const HELP = `
Rules:
${RULE_LINES.join("\n")}

Examples:
  toolhaft check tools.ts --strict --off large-tool:create_report
  toolhaft check http://127.0.0.1:3000/mcp
  toolhaft check -- node server.js`;

export function checkCommand(program: Command): void {
  const add = (value: string, earlier: string[] = []): string[] => [...earlier, value];
  program
    .command("check")
    .description("review descriptions, schemas and provider fit")
    .usage("[options] <TOOLS | URL | -- COMMAND...>")
    .argument(
      "<TOOLS...>",
      "a module of tools, an OpenAPI document, an MCP server's URL, or after -- the command that starts one",
    )
    .addOption(strictOption("fail for warnings too"))
    .option("--off <RULE[:TOOL]>", "switch a rule off, or only for one tool; may be repeated", addSwitches)
    .option("--on <RULE[:TOOL]>", "switch an optional rule on; may be repeated", addSwitches)
    .option("-p, --provider <NAME>", "judge the fit with this provider only; may be repeated", addProviders)
    .option("--tokens", "list the tokens of every tool, not only the largest")
    .option("-H, --header <LINE>", 'send "Name: value" to the URL; may be repeated', add)
    .option("--timeout <SECONDS>", "how long a server has to list its tools", secondsOf, 30)
    .addOption(jsonOption("the findings and the tokens"))
    .addHelpText("after", HELP)
    .action(async (words: string[], options: CheckOptions) => {
      // Commander drops the "--", and only that says that the words are to be run.
      const isCommand = process.argv.at(-words.length - 1) === "--";
      await (await import("../check/check-tools.js")).checkTools(words, isCommand, options);
    });
}

function oneOf<Name extends string>(names: readonly Name[], given: string): Name {
  const name = names.find((each) => each === given.trim());
  if (!name) throw new InvalidArgumentError(`Choose from ${names.join(", ")}.`);
  return name;
}

function addSwitches(text: string, earlier: Switch[] = []): Switch[] {
  const [rules = "", tool] = text.split(/:(.*)/s);
  return [...earlier, ...rules.split(",").map((rule) => ({ rule: oneOf(RULES, rule), tool }))];
}

function addProviders(text: string, earlier: Provider[] = []): Provider[] {
  return [...new Set([...earlier, ...text.split(",").map((name) => oneOf(PROVIDERS, name))])];
}

function secondsOf(text: string): number {
  if (Number(text) > 0 && Number(text) <= 3600) return Number(text);
  throw new InvalidArgumentError("Give a number of seconds, up to 3600.");
}
