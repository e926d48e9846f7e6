import { Argument, type Command, InvalidArgumentError, Option } from "commander";

export function toolsArgument(): Argument {
  return new Argument("<TOOLS>", "a .ts or .js module of tools, or an OpenAPI document");
}

export function isDocument(file: string): boolean {
  return /\.(json|ya?ml)$/i.test(file);
}

/** What turns an OpenAPI document into tools. */
export type DocumentOptions = { baseUrl?: string; headerEnv?: string[]; queryEnv?: string[] };

/** Gives these to every command that takes `TOOLS`. */
export function addDocumentOptions(command: Command): void {
  for (const subcommand of command.commands) addDocumentOptions(subcommand);
  if (!command.registeredArguments.some((argument) => argument.name() === "TOOLS")) return;
  const add = (value: string, earlier: string[] = []): string[] => [...earlier, value];
  const hasModel = command.options.some((option) => option.long === "--model");
  command
    .option("--base-url <URL>", `the address of an OpenAPI document's API${hasModel ? "; else as --model-url" : ""}`)
    .option("--header-env <NAME=VARIABLE>", "send that API a header from the environment; may be repeated", add)
    .option("--query-env <NAME=VARIABLE>", "the same for a query parameter", add);
}

/** Beside a module of tools, `--base-url` is the model's. Beside a document, it is the API's. */
export function splitAddresses<Options extends DocumentOptions & { modelUrl?: string }>(
  file: string,
  options: Options,
): Options {
  if (isDocument(file) || options.modelUrl !== undefined) return options;
  return { ...options, baseUrl: undefined, modelUrl: options.baseUrl };
}

export function contextOption(): Option {
  return new Option("-c, --context <FILE>", "the values that tools inject: JSON, or a module's default export");
}

export function storeOption(): Option {
  return new Option("--store <FILE>", "a SQLite file that keeps approvals and the record of writes");
}

export function yesOption(): Option {
  return new Option("-y, --yes", "approve every call that needs approval");
}

export function jsonOption(what: string): Option {
  return new Option("--json", `print only JSON: ${what}`);
}

export function pauseOption(): Option {
  return new Option("--pause", "leave approvals and questions in the store for later, even at a terminal").conflicts(
    "yes",
  );
}

export function strictOption(description: string): Option {
  return new Option("--strict", description);
}

export function modelOption(): Option {
  return new Option("-m, --model <PROVIDER:NAME>", "PROVIDER is openai, openai-responses, anthropic or gemini");
}

export function modelUrlOption(): Option {
  return new Option("--model-url <URL>", "another server that speaks the provider's API");
}

export function readPort(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError("Give a number from 0 to 65535.");
  return Number(text);
}

/** What the commands that start calls have in common. */
export type CallingOptions = DocumentOptions & {
  context?: string;
  store?: string;
  key?: string;
  yes?: boolean;
  pause?: boolean;
  json?: boolean;
};
