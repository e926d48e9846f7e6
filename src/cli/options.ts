import { Argument, InvalidArgumentError, Option } from "commander";

export function toolsArgument(): Argument {
  return new Argument("<TOOLS>", "a .ts or .js module of tools");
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
  return new Option("--pause", "leave approvals in the store for later, even at a terminal").conflicts("yes");
}

export function strictOption(description: string): Option {
  return new Option("--strict", description);
}

export function modelOption(): Option {
  return new Option("-m, --model <PROVIDER:NAME>", "PROVIDER is openai, openai-responses, anthropic or gemini");
}

export function baseUrlOption(): Option {
  return new Option("--base-url <URL>", "another server that speaks the provider's API");
}

export function readPort(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError("Give a number from 0 to 65535.");
  return Number(text);
}

/** What the commands that start calls have in common. */
export type CallingOptions = {
  context?: string;
  store?: string;
  key?: string;
  yes?: boolean;
  pause?: boolean;
  json?: boolean;
};
