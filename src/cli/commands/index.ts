import type { Command } from "commander";
import { generateCommand } from "./generate.js";
import { listCommand } from "./list.js";

/** In the order of the help. Each imports its heavy parts inside its action, and the process ends when that settles. */
export const COMMANDS: readonly ((program: Command) => void)[] = [
  listCommand,
  generateCommand,
];
