import { Argument, Option } from "commander";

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
