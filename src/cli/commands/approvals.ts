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
    .description("list, decide, answer and resume paused calls")
    .addHelpText("after", "\nExample:\n  toolhaft approvals tools.ts --store calls.db");

  const action = (name: string, description: string, json: string): Command =>
    approvals
      .command(name, { isDefault: name === "list" })
      .description(description)
      .addArgument(toolsArgument())
      .addOption(storeOption())
      .addOption(contextOption())
      .addOption(jsonOption(json));
  const onPause = (name: string, description: string, json: string): Command =>
    action(name, description, json).argument("<ID>", "the pause's id");
  const signed = (command: Command): Command =>
    command.option("--by <NAME>", "who says so (default: your user name)").option("--reason <TEXT>", "why");

  action("list", "show what waits, and unknown outcomes (the default)", "the pauses and unknown outcomes").action(
    async (file: string, options: CallingOptions) => (await load()).listApprovals(file, options),
  );
  onPause("show", "show a pause, and who replied to it", "the pause").action(
    async (file: string, id: string, options: CallingOptions) => (await load()).showPause(file, id, options),
  );
  const replying = (name: string, description: string): Command =>
    onPause(name, description, "the pause, or with --resume the result").option("--resume", "resume the call at once");
  signed(replying("approve", "let a call run"))
    .option("--input <JSON>", "approve these arguments instead, or - for standard input")
    .action(async (file: string, id: string, options: DecideOptions) =>
      (await load()).decideApproval(file, id, true, options),
    );
  signed(replying("deny", "refuse a call")).action(async (file: string, id: string, options: DecideOptions) =>
    (await load()).decideApproval(file, id, false, options),
  );
  replying("answer", "answer a question, an event or a client call")
    .argument("<VALUE>", "JSON or plain text, or - for standard input")
    .option("--by <NAME>", "who says so (default: your user name)")
    .action(async (file: string, id: string, value: string, options: DecideOptions) =>
      (await load()).answerPause(file, id, value, options),
    );
  onPause("resume", "finish a paused call, with its caller's context", "the result")
    .addOption(yesOption())
    .addOption(pauseOption())
    .action(async (file: string, id: string, options: CallingOptions) => (await load()).resumePause(file, id, options));
  signed(action("settle", "record what became of a write", "the settlement"))
    .argument("<ID>", "the unknown outcome's id")
    .option("--happened", "it took effect: repeats are replayed")
    .addOption(new Option("--did-not-happen", "it did not: a repeat runs it").conflicts(["happened", "value"]))
    .option("--value <TEXT>", "with --happened: what the model is told")
    .action(async (file: string, id: string, options: SettleOptions) =>
      (await load()).settleOutcome(file, id, options),
    );
}
