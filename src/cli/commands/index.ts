import type { Command } from "commander";
import { approvalsCommand } from "./approvals.js";
import { auditCommand } from "./audit.js";
import { callCommand } from "./call.js";
import { chatCommand } from "./chat.js";
import { checkCommand } from "./check.js";
import { devCommand } from "./dev.js";
import { generateCommand } from "./generate.js";
import { listCommand } from "./list.js";
import { runCommand } from "./run.js";
import { workerCommand } from "./worker.js";
import { serveCommand } from "./serve.js";

/** In the order of the help. Each imports its heavy parts inside its action, and the process ends when that settles. */
export const COMMANDS: readonly ((program: Command) => void)[] = [
  runCommand,
  listCommand,
  callCommand,
  checkCommand,
  approvalsCommand,
  auditCommand,
  serveCommand,
  chatCommand,
  devCommand,
  generateCommand,
  workerCommand,
];
