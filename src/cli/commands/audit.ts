import { type Command, InvalidArgumentError } from "commander";
import type { AuditOptions } from "../audit.js";
import { jsonOption } from "../options.js";

export function auditCommand(program: Command): void {
  program
    .command("audit")
    .description("print an audit trail, oldest entry first")
    .argument("<TRAIL>", "a SQLite file, a postgres:// URL, or a module whose toolbox has one of those as its audit")
    .option("--actor <NAME>", "only this actor's entries")
    .option("--name <TOOL>", "only this tool's entries")
    .option("--since <TIME>", "only entries from this time on, such as 2026-01-31 or 2026-01-31T09:00Z", readTime)
    .option("--limit <COUNT>", "how many to print (default: 100)", readCount)
    .option("--after <ID>", "go on after this entry")
    .option("--schema <NAME>", "with a postgres:// URL: the schema that holds the trail")
    .addOption(jsonOption("the entries"))
    .addHelpText("after", "\nExample:\n  toolhaft audit calls.db --actor ann --since 2026-01-31")
    .action(async (source: string, options: AuditOptions) => (await import("../audit.js")).printAudit(source, options));
}

/** Only forms with one reading: 01/02/2026 has two, and a time with no zone depends on the machine. */
function readTime(text: string): number {
  const time = /^\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d))?$/.test(text)
    ? Date.parse(text)
    : Number.NaN;
  if (Number.isNaN(time))
    throw new InvalidArgumentError("Give a day in UTC as 2026-01-31, or a time with its zone as 2026-01-31T09:00Z.");
  return time;
}

function readCount(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Give a whole number of 1 or more.");
  return Number(text);
}
