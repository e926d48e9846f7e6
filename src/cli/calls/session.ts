import { relative } from "node:path";
import type { StartOptions } from "../../core.js";
import type { Approver } from "../../protocol/approval.js";
import type { Listener } from "../../protocol/events.js";
import type { Answerer } from "../../protocol/pause.js";
import type { ToolResult } from "../../protocol/result.js";
import { EXIT, untilInterrupted, UsageError } from "../exit.js";
import type { Loaded } from "../load-tools.js";
import type { CallingOptions } from "../options.js";
import { note } from "../output.js";
import { commandLine, paintNote } from "../text.js";
import { answerInTurn, approveAll, askAtTerminal, askInTurn } from "./ask.js";
import { noteCause, reportInOrder } from "./report.js";

/** What `run`, `call` and a resume share: who is asked, what is shown, Ctrl-C and the exit status. */
export class Session {
  readonly #cancel = new AbortController();
  /** Absent where a call should pause in the store. */
  readonly #approver: Approver | undefined;
  readonly #answerer: Answerer | undefined;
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
    const ask = pause ? undefined : askAtTerminal(signal);
    this.#approver = yes ? approveAll : ask && askInTurn(ask, signal);
    const answerer = ask && answerInTurn(ask, signal);
    // With a store, the real event can arrive later, so the person at the terminal is not asked to type it.
    this.#answerer =
      answerer && ((each, fits) => (each.kind === "event" && this.isKept ? undefined : answerer(each, fits)));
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
    const options: StartOptions = {
      context: this.loaded.context,
      signal,
      approver: this.#approver,
      answerer: this.#answerer,
      cannotPause: !this.isKept,
      onEvent: this.#report,
    };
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
      const approval = result.pauses.find(({ kind }) => kind === "approval");
      if (!approval) break;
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
    if (has("approval_required")) {
      advice(
        "To approve a call, run this at a terminal or add --yes. A question needs a terminal. To reply later, add --store FILE.",
      );
    }
    if (has("outcome_unknown") && this.isKept) {
      advice("Find out whether the write happened, then settle it:", [approvalsLine(this.file, this.options)]);
    }
    const pauses = results.flatMap((result) => (result.status === "pending" ? result.pauses : []));
    const line = (...words: [string, ...string[]]): string =>
      approvalsLine(this.file, this.options, ...words, ...(afterwards ? [] : ["--resume"]));
    const then = afterwards ? `, ${afterwards}` : "";
    const decisions = pauses.flatMap(({ id, kind }) => (kind === "approval" ? line("approve", id) : []));
    const answers = pauses.flatMap(({ id, kind }) => (kind === "approval" ? [] : line("answer", id, "VALUE")));
    if (decisions.length > 0) advice(`To decide, use "approve" or "deny"${then}:`, decisions);
    if (answers.length > 0) advice(`To answer, fill in VALUE${then}:`, answers);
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
