import type { RunLink } from "../pipeline/run-link.js";
import { requestOf } from "../protocol/approval.js";
import { copyData } from "../protocol/copy.js";
import { fullTexts } from "../protocol/full-text.js";
import type { Message, Usage } from "../protocol/model.js";
import { textOf, type ToolResult } from "../protocol/result.js";
import type { Run, RunResult, RunStatus } from "../protocol/run.js";
import { withHidden } from "../protocol/hidden.js";
import { encodeEntry, type RunEntry } from "./entries.js";
import { FINAL_ANSWER } from "./final-answer.js";
import type { Changeable, History } from "./history.js";
import { ListCopy } from "./list-copy.js";
import { difference } from "./patch.js";
import type { RunHandle } from "./run-record.js";
import type { TokenWindow } from "./types.js";
import { addUsage, noUsage } from "./usage.js";
import { Window } from "./window.js";

/** Why a run goes no further. `unstored` is what the calls of its last step gave, where a stop left that step open. */
export type Ending = { status: RunStatus; error?: unknown; unstored?: readonly ToolResult[] };

type Log = Pick<RunHandle, "append">;

/** A change sets a value, so storing it twice does no harm, and a write's result waits on it. */
const TRIES_FOR_CHANGES = 3;

/** A run while it is driven: its history, what tools have changed in it, and its log. */
export class LiveRun implements RunLink {
  readonly current: Changeable;
  /** The results of this step so far. */
  stepResults: ToolResult[] = [];
  readonly window: Window;
  #lent: Run | undefined;
  #saving: Promise<void> | undefined;

  constructor(
    readonly runId: string,
    readonly history: History,
    private readonly log: Log | undefined,
    windowSize: number | TokenWindow,
    readonly threadId?: string,
  ) {
    this.current = copyData(history.saved);
    this.window = new Window(history, this.current, windowSize);
  }

  /** Stores an entry, and only then takes it as having happened. */
  async commit(entry: RunEntry): Promise<void> {
    await this.log?.append(encodeEntry(entry));
    this.history.apply(entry);
  }

  /** Takes a step's results, which have happened whether or not they can be stored. Gives the fault if they cannot. */
  async saveResults(
    results: readonly ToolResult[],
    entry: RunEntry | undefined,
  ): Promise<{ error: unknown } | undefined> {
    if (entry) this.history.apply(entry);
    // The log keeps no pauses, so those of the calls that still wait come from this step.
    this.history.partial = this.history.partial.map((earlier, at) =>
      results[at]?.status === "pending" ? results[at] : earlier,
    );
    try {
      const saving = this.saveChanges();
      if (saving) await saving;
      if (entry) await this.log?.append(encodeEntry(entry));
      return undefined;
    } catch (error) {
      return { error };
    }
  }

  saveChanges(): Promise<void> | undefined {
    return (this.#lent ?? this.current.usageBelow) && this.log ? this.#save(this.log) : undefined;
  }

  async #save(log: Log): Promise<void> {
    let patches;
    try {
      patches = difference(this.history.saved, this.current);
    } catch (cause) {
      throw new Error("A tool put a value that is not JSON, such as a cycle or a BigInt, in run.state or run.input.", {
        cause,
      });
    }
    if (patches.length > 0) {
      this.history.apply({ type: "changes", patches });
      this.#saving = log.append(encodeEntry({ type: "changes", patches }), TRIES_FOR_CHANGES);
    }
    // A call beside this one may have taken this call's changes along with its own.
    await this.#saving;
  }

  addUsage(usage: Usage): void {
    addUsage((this.current.usageBelow ??= noUsage()), usage);
  }

  totalUsage(): Usage {
    const { usage, usageOfSummaries } = this.history;
    return addUsage(addUsage({ ...usage }, usageOfSummaries), this.current.usageBelow);
  }

  lend(): Run {
    return (this.#lent ??= runOf(this, this.window));
  }

  result({ status, error, unstored }: Ending): RunResult {
    const { messages, results, partial, direct, reply, usage } = this.history;
    const open = unstored ?? partial;
    const isClosed = unstored?.every((each) => each.status !== "pending");
    const result: RunResult = {
      id: this.runId,
      status,
      text: direct ? textOf(direct) : (reply?.text ?? ""),
      messages: unstored && isClosed ? [...messages, { role: "tool", results: [...unstored] }] : messages,
      results: open.length > 0 ? [...results, ...open] : results,
      ...pausesAmong(open),
      state: this.current.state,
      usage,
      totalUsage: this.totalUsage(),
    };
    if (direct?.name === FINAL_ANSWER && direct.status === "ok") result.output = direct.artifact;
    return status === "failed" ? withHidden(result, "error", error) : result;
  }
}

/** What these results wait for. Calls that joined one pause list it once. */
export function pausesAmong(results: readonly ToolResult[]): Pick<RunResult, "pauses" | "approvals"> {
  const waiting = results.filter((each) => each.status === "pending");
  const approvalsOf = ({ pauses, approval }: (typeof waiting)[number]) =>
    pauses.length > 0 ? pauses.filter(({ kind }) => kind === "approval").map(requestOf) : [approval];
  const once = <Item extends { id: string }>(items: Item[]): Item[] =>
    items.length > 1 ? [...new Map(items.map((item) => [item.id, item])).values()] : items;
  return { pauses: once(waiting.flatMap((each) => each.pauses)), approvals: once(waiting.flatMap(approvalsOf)) };
}

/** The run as tools see it, with no way from it to the log or the context. */
function runOf(live: LiveRun, window: Window): Run {
  const { history, current } = live;
  const messages = new ListCopy(history.messages);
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
