import type { RunLink } from "../pipeline/call.js";
import { copyData } from "../protocol/copy.js";
import { fullTexts } from "../protocol/full-text.js";
import type { Message } from "../protocol/model.js";
import { textOf, type ToolResult } from "../protocol/result.js";
import type { Run, RunResult, RunStatus } from "../protocol/run.js";
import { withHidden } from "../protocol/hidden.js";
import type { RunEntry } from "./entries.js";
import type { Changeable, History } from "./history.js";
import { Mirror } from "./mirror.js";
import { difference } from "./patch.js";
import type { RunLog } from "./run-log.js";
import { Window } from "./window.js";

/** A run while it is driven: its history, what tools have changed in it, and its log. */
export class LiveRun implements RunLink {
  readonly current: Changeable;
  /** The results of this step so far. */
  stepResults: ToolResult[] = [];
  readonly #window: Window;
  #lent: Run | undefined;

  constructor(
    readonly runId: string,
    readonly history: History,
    private readonly log: RunLog | undefined,
    windowSize: number,
  ) {
    this.current = copyData(history.saved);
    this.#window = new Window(history, this.current, windowSize);
  }

  /** The last driver let the run go in the middle of a step, rather than being lost. */
  get wasPaused(): boolean {
    return this.log?.wasPaused ?? false;
  }

  /** What the model is shown next. */
  view(): { messages: readonly Message[]; hidden: number } {
    return { messages: this.#window.messages(), hidden: this.#window.hidden() };
  }

  /** Stores an entry, and only then takes it as having happened. */
  async commit(entry: RunEntry): Promise<void> {
    await this.log?.append(entry);
    this.history.apply(entry);
  }

  /** For what has happened already, whether or not it can be stored. */
  async note(entry: RunEntry): Promise<void> {
    this.history.apply(entry);
    await this.log?.append(entry);
  }

  saveChanges(): Promise<void> | undefined {
    return this.#lent && this.log ? this.#save() : undefined;
  }

  async #save(): Promise<void> {
    let patches;
    try {
      patches = difference(this.history.saved, this.current);
    } catch (cause) {
      throw new Error("A tool put a value that is not JSON, such as a cycle or a BigInt, in run.state or run.input.", {
        cause,
      });
    }
    if (patches.length > 0) await this.note({ type: "changes", patches });
  }

  lend(): Run {
    return (this.#lent ??= runOf(this, this.#window));
  }

  result(status: RunStatus, error?: unknown): RunResult {
    const { messages, results, partial, direct, reply, usage } = this.history;
    const result: RunResult = {
      id: this.runId,
      status,
      text: direct ? textOf(direct) : (reply?.text ?? ""),
      messages,
      results: partial.length > 0 ? [...results, ...partial] : results,
      approvals: partial.flatMap((each) => (each.status === "pending" ? [each.approval] : [])),
      state: this.current.state,
      usage,
    };
    return status === "failed" ? withHidden(result, "error", error) : result;
  }
}

/** The run as tools see it, with no way from it to the log or the context. */
function runOf(live: LiveRun, window: Window): Run {
  const { history, current } = live;
  const messages = new Mirror(history.messages);
  return {
    id: live.runId,
    get messages() {
      return messages.refresh();
    },
    get state() {
      return current.state;
    },
    get step() {
      return history.step;
    },
    get results() {
      return live.stepResults;
    },
    get input() {
      return current.input;
    },
    set input(message) {
      current.input = message;
    },
    view: {
      get hidden() {
        return window.hidden();
      },
      expand(count) {
        if (count > 0) current.expanded = Math.min(current.expanded + Math.ceil(count), Number.MAX_SAFE_INTEGER);
      },
      offer(names) {
        current.offered = [...new Set([...current.offered, ...names])];
      },
      fullText(callId, name) {
        const isMeant = (each: ToolResult): boolean =>
          each.callId === callId && (name === undefined || each.name === name);
        const result = live.stepResults.findLast(isMeant) ?? latestResult(history.messages, isMeant);
        return result && (fullTexts.get(result.content) ?? textOf(result));
      },
    },
  };
}

function latestResult(messages: readonly Message[], isMeant: (result: ToolResult) => boolean): ToolResult | undefined {
  const message = messages.findLast((each) => each.role === "tool" && each.results.some(isMeant));
  return message?.role === "tool" ? message.results.findLast(isMeant) : undefined;
}
