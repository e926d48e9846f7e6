import { relative } from "node:path";
import type { StartOptions } from "../../core.js";
import type { Approver } from "../../protocol/approval.js";
import type { Listener } from "../../protocol/events.js";
import type { ToolResult } from "../../protocol/result.js";
import { EXIT, untilInterrupted, UsageError } from "../exit.js";
import type { Loaded } from "../load-tools.js";
import type { CallingOptions } from "../options.js";
import { note } from "../output.js";
import { commandLine, paintNote } from "../text.js";
import { approveAll, askAtTerminal, askInTurn, nobodyToAsk } from "./ask.js";
import { noteCause, reportInOrder } from "./report.js";

/** What `run`, `call` and a resume share: who approves, what is shown, Ctrl-C and the exit status. */
export class Session {
  readonly #cancel = new AbortController();
  /** Absent where a call should pause in the store. */
  readonly #approver: Approver | undefined;
  readonly #report: Listener;

  constructor(
    private readonly file: string,
    private readonly loaded: Loaded,
    private readonly options: CallingOptions,
  ) {
    const { yes, pause, key, json } = options;
    if (!this.isKept && (pause || key !== undefined)) {
      throw new UsageError(
        `${pause ? "--pause" : "--key"} needs a store that outlives this command. Add --store FILE.`,
      );
    }
    const { signal } = this.#cancel;
    const ask = yes || pause ? undefined : askAtTerminal(signal);
    this.#approver = yes ? approveAll : ask ? askInTurn(ask, signal) : this.isKept ? undefined : nobodyToAsk;
    this.#report = json ? (event) => event.type === "call_end" && noteCause(event) : reportInOrder();
    void untilInterrupted().then(() => this.#cancel.abort(new Error("The command was interrupted.")));
  }

  /** Whether keys and pauses outlive the process. */
  get isKept(): boolean {
    return this.loaded.inside.store.durable;
  }

  /** Starts calls, and gives their results once nothing more can be done for them here. */
  async run(start: (options: StartOptions) => Promise<ToolResult[]>): Promise<ToolResult[]> {
    const { signal } = this.#cancel;
    const options = { context: this.loaded.context, signal, approver: this.#approver, onEvent: this.#report };
    const results: ToolResult[] = [];
    for (const result of await start(options)) results.push(await this.#takeUp(result, options));
    if (signal.aborted) process.exitCode = EXIT.interrupted;
    else if (results.some(({ status }) => status !== "ok")) process.exitCode = EXIT.failed;
    return results;
  }

  /** A call that paused in an earlier command stays paused until its approval is decided. */
  async #takeUp(result: ToolResult, options: StartOptions): Promise<ToolResult> {
    const { box } = this.loaded;
    while (result.status === "pending" && this.#approver && !this.#cancel.signal.aborted) {
      const { approval } = result;
      try {
        const answer = await this.#approver(approval);
        await box.decide(approval.id, typeof answer === "boolean" ? { approved: answer } : answer);
      } catch (thrown) {
        if (this.#cancel.signal.aborted) break;
        // Somebody else may have decided in the meantime, and theirs stands.
        if (!(await box.approval(approval.id))?.decision) throw thrown;
      }
      result = await box.resume(approval.id, options);
    }
    return result;
  }

  /** Says on standard error what to do about the calls that did not finish. */
  advise(results: readonly ToolResult[], afterwards?: string): void {
    const has = (code: string): boolean => results.some((each) => each.status === "error" && each.error.code === code);
    const paused = results.flatMap((result) => (result.status === "pending" ? [result.approval.id] : []));
    if (has("approval_required")) {
      advice("To approve a call, run this at a terminal or add --yes. To decide later, add --store FILE.");
    }
    if (has("outcome_unknown") && this.isKept) {
      advice("Find out whether the write happened, then settle it:", [approvalsLine(this.file, this.options)]);
    }
    if (paused.length === 0) return;
    const { file, options } = this;
    const lines = paused.map((id) => approvalsLine(file, options, "approve", id, ...(afterwards ? [] : ["--resume"])));
    advice(`To decide, use "approve" or "deny"${afterwards ? `, ${afterwards}` : ""}:`, lines);
  }
}

export function advice(text: string, commands: readonly string[] = []): void {
  note([`\n${text}`, ...commands.map((line) => `  ${paintNote("cyan", line)}`)].join("\n"));
}

/** How this command was started, so that advice can be pasted. */
function ownName(): string[] {
  const [, script = ""] = process.argv;
  if (script.endsWith(".js")) return ["node", script.startsWith(process.cwd()) ? relative(".", script) : script];
  return process.env.npm_command ? ["npx", "toolhaft"] : ["toolhaft"];
}

/** A `toolhaft approvals` command on the same files. */
export function approvalsLine(
  file: string,
  { store, context }: CallingOptions,
  action?: string,
  ...rest: string[]
): string {
  const runs = action === "resume" || rest.includes("--resume");
  return commandLine([
    ...ownName(),
    "approvals",
    ...(action ? [action] : []),
    file,
    ...rest,
    ...(store === undefined ? [] : ["--store", store]),
    ...(runs && context !== undefined ? ["--context", context] : []),
  ]);
}
