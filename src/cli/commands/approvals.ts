import { type Command, Option } from "commander";
import type { DecideOptions, SettleOptions } from "../calls/approvals.js";
import {
  type CallingOptions,
  contextOption,
  jsonOption,
  pauseOption,
  storeOption,
  toolsArgument,
  yesOption,
} from "../options.js";

const load = (): Promise<typeof import("../calls/approvals.js")> => import("../calls/approvals.js");

export function approvalsCommand(program: Command): void {
  const approvals = program
    .command("approvals")
    .description("list, decide and resume paused calls")
    .addHelpText("after", "\nExample:\n  toolhaft approvals tools.ts --store calls.db");

  const action = (name: string, description: string, json: string): Command =>
    approvals
      .command(name, { isDefault: name === "list" })
      .description(description)
      .addArgument(toolsArgument())
      .addOption(storeOption())
      .addOption(contextOption())
      .addOption(jsonOption(json));
  const onApproval = (name: string, description: string, json: string): Command =>
    action(name, description, json).argument("<ID>", "the approval's id");
  const signed = (command: Command): Command =>
    command.option("--by <NAME>", "who says so (default: your user name)").option("--reason <TEXT>", "why");

  action("list", "show what waits, and unknown outcomes (the default)", "the approvals and unknown outcomes").action(
    async (file: string, options: CallingOptions) => (await load()).listApprovals(file, options),
  );
  onApproval("show", "show an approval, and who decided it", "the approval").action(
    async (file: string, id: string, options: CallingOptions) => (await load()).showApproval(file, id, options),
  );
  for (const [name, description] of Object.entries({ approve: "let a call run", deny: "refuse a call" })) {
    signed(onApproval(name, description, "the approval, or with --resume the result"))
      .option("--resume", "resume the call at once")
      .action(async (file: string, id: string, options: DecideOptions) => {
        await (await load()).decideApproval(file, id, name === "approve", options);
      });
  }
  onApproval("resume", "finish a paused call, with its caller's context", "the result")
    .addOption(yesOption())
    .addOption(pauseOption())
    .action(async (file: string, id: string, options: CallingOptions) =>
      (await load()).resumeApproval(file, id, options),
    );
  signed(action("settle", "record what became of a write", "the settlement"))
    .argument("<ID>", "the unknown outcome's id")
    .option("--happened", "it took effect: repeats are replayed")
    .addOption(new Option("--did-not-happen", "it did not: a repeat runs it").conflicts(["happened", "value"]))
    .option("--value <TEXT>", "with --happened: what the model is told")
    .action(async (file: string, id: string, options: SettleOptions) =>
      (await load()).settleOutcome(file, id, options),
    );
}
