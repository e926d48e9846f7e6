import {
  ancestorsOf,
  announceReplay,
  type Attempt,
  type Call,
  type Catalog,
  findTarget,
  isEnabled,
  nestedCallOf,
  type Outcome,
  outcomeInTurn,
  refusalFrom,
  Rendered,
  runCall,
  type Steps,
} from "../../core.js";
import { ToolError } from "../../protocol/errors.js";
import { ignore, nextTurn } from "../../protocol/waiting.js";
import { answerOf } from "./answer.js";
import { type CodeLimits, tooSlow } from "./limits.js";
import type { Beginning, Ending, Reply, ScriptCall, Start } from "./messages.js";
import { describeFailure, describeResult, type ScriptResult } from "./result.js";
import { type Thread, withThread } from "./thread.js";

/** QuickJS stops a script at its limit, and can name the line. Inside a built-in it cannot, so the thread is ended this much later. */
const OVERTIME = 250;

/**
 * One entry into `run_code`. After a pause or a crash the script runs again from its first line, and takes the same
 * path because the journal gives it the same beginning and the same results in the same order.
 */
export class Script {
  readonly #code: string;
  readonly #logs: string[] = [];
  /** For each call so far, by its id, a promise that resolves when the script may see how it ended. */
  readonly #calls: Promise<void>[] = [];
  readonly #replies: Reply[] = [];
  #onReply: () => void = ignore;

  constructor(
    code: string,
    private readonly attempt: Attempt,
    private readonly catalog: Catalog,
    private readonly limits: CodeLimits,
  ) {
    this.#code = withoutFence(code);
  }

  async run(steps: Steps): Promise<Rendered> {
    const { attempt, catalog, limits } = this;
    const beginning = await steps.run("begin", newBeginning, { effect: "read" });
    const usable = [...catalog.entries.values()].filter((entry) => isEnabled(catalog, entry, attempt.frame.context));
    const names = usable.map(({ spec }) => spec.name);
    const start: Start = { type: "start", code: this.#code, names, limits, ...beginning };
    // The script above this one keeps its thread until this one ends, so waiting for a thread could be for ever.
    const isBelowScript = ancestorsOf(attempt.frame).some(({ tool }) => tool.onlyNests);
    const ending = await withThread(attempt.signal, isBelowScript, (thread) => this.#drive(thread, start));
    // Calls that a failed script leaves open still end or pause before it does.
    await Promise.all(this.#calls);
    if (ending.type === "failed") throw new ToolError(describeFailure(ending, this.#code, this.#logs));
    const value: unknown = ending.json === undefined ? undefined : JSON.parse(ending.json);
    const result: ScriptResult = { value, logs: [...this.#warnings(), ...this.#logs] };
    return new Rendered(result, describeResult(result, this.#calls.length));
  }

  /** Hands the script one result at a time, and starts the calls that each leads to. */
  async #drive(thread: Thread, start: Start): Promise<Ending> {
    const { turns } = this.attempt;
    let cpuMs = 0;
    const tell = async (message: Start | Reply): Promise<Ending | undefined> => {
      const report = await thread.ask(message, this.limits.cpuMs - cpuMs + OVERTIME);
      if (!report) return { type: "failed", reason: tooSlow(this.limits) };
      cpuMs = report.cpuMs;
      for (const line of report.logs) this.#logs.push(line);
      for (const [position, call] of report.calls.entries()) {
        // A thousand calls in one turn would hold up the host's timers.
        if (position > 0) await new Promise<void>(nextTurn);
        this.#checkIsOpen();
        this.#calls.push(this.#call(this.#calls.length, call));
      }
      return report.ending;
    };
    for (let message: Start | Reply = start; ; message = await this.#nextReply()) {
      const ending = await turns.whileBusy(() => tell(message));
      if (ending) return ending;
    }
  }

  async #nextReply(): Promise<Reply> {
    if (this.#replies.length === 0 && !this.attempt.isClosed)
      await new Promise<void>((resolve) => (this.#onReply = resolve));
    this.#checkIsOpen();
    return this.#replies.shift() as Reply;
  }

  /** A script never hears of a pause or an abort, so it cannot catch one. The pipeline knows why, and ignores this error. */
  #checkIsOpen(): void {
    if (this.attempt.isClosed) throw new Error("The script was halted.");
  }

  async #call(id: number, { name, input }: ScriptCall): Promise<void> {
    const { attempt, catalog } = this;
    try {
      const target = findTarget(catalog, { name, arguments: input }, attempt.frame.context);
      const call = nestedCallOf(attempt, target, { name: target.entry.spec.name, arguments: input });
      const outcome = await outcomeInTurn(call, runCall, announceReplay);
      if (outcome.hostError) throw outcome.hostError;
      this.#replies.push(replyOf(id, call, outcome));
    } catch (thrown) {
      // A mistake of the host's, such as a missing context value, is no answer: the call can be resumed once it is fixed.
      attempt.turns.stop({ kind: "stopped", outcome: refusalFrom(attempt.frame, thrown) });
    }
    this.#onReply();
  }

  /** The script may have caught the error of a write whose outcome is unknown, but the model must still hear of it. */
  #warnings(): string[] {
    const { journal, path } = this.attempt.frame;
    const lost = journal?.writesBelow(path).doubtful.filter(({ isLost }) => isLost) ?? [];
    return Array.from(
      new Set(lost.map(({ name }) => name)),
      (name) => `A call to "${name}" may have taken effect. Do not repeat it without checking first.`,
    );
  }
}

function newBeginning(): Beginning {
  return { now: Date.now(), seed: [...crypto.getRandomValues(new Int32Array(4))] };
}

function replyOf(id: number, call: Call, { result }: Outcome): Reply {
  return { type: "reply", id, now: call.journal?.step(call.path)?.ending?.at ?? 0, ...answerOf(call, result) };
}

/** Models often send code as Markdown. The fence's lines stay, empty, so that the others keep their numbers. */
function withoutFence(code: string): string {
  return /^\s*```\w*(\r?\n.*)```\s*$/s.exec(code)?.[1] ?? code;
}
