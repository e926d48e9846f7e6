import { union } from "../pipeline/lineage.js";
import { copyData } from "../protocol/copy.js";
import type { Message, ModelReply, Usage, UserMessage } from "../protocol/model.js";
import type { ToolResult } from "../protocol/result.js";
import type { RunState, RunStatus } from "../protocol/run.js";
import type { Cut, ReplyEntry, RunEntry, StartEntry } from "./entries.js";
import { reminder } from "./final-answer.js";
import { applyPatches } from "./patch.js";
import { addUsage, noUsage } from "./usage.js";

/** All of a run that its tools can change. */
export type Changeable = {
  input: UserMessage;
  state: RunState;
  expanded: number;
  offered: string[];
  /** What the agents below its calls have taken. */
  usageBelow?: Usage;
};

/** Where a run stands: the sum of its entries. */
export class History {
  readonly messages: Message[];
  /** How many earlier messages of a thread were left in the store. */
  skipped = 0;
  inputIndex: number;
  /** What the log holds of the changeable part, to tell what has changed since. */
  saved: Changeable;
  results: ToolResult[] = [];
  usage = noUsage();
  usageOfSummaries: Usage | undefined;
  cut: Cut = { start: 0 };
  step = 0;
  /** The step after which a late outcome came, from which `maxSteps` counts anew. */
  stepOfNews: number | undefined;
  reply: ModelReply | undefined;
  /** The positions of its calls that the step did not offer. */
  barred: readonly number[] | undefined;
  /** It was prose, where the agent's `output` wants a call. */
  isAskedAgain = false;
  /** The latest reply has calls that lack a final result. */
  isOpen = false;
  /** The results of an open step, some of them pending. */
  partial: readonly ToolResult[] = [];
  direct: ToolResult | undefined;
  /** The untrusted tools whose results the model has read. Leaving a message out of the window does not unread it. */
  untrusted: readonly string[] = [];

  constructor({ messages, state }: StartEntry) {
    this.messages = [...messages];
    this.inputIndex = messages.findLastIndex(({ role }) => role === "user");
    this.saved = { input: copyData(messages[this.inputIndex] as UserMessage), state, expanded: 0, offered: [] };
    for (const message of messages) if (message.role === "tool") this.read(message.results);
  }

  /** Counts the skipped messages too. */
  get length(): number {
    return this.skipped + this.messages.length;
  }

  /** Whether a call of this run has a stand-in and no outcome yet, as only a thread's can. */
  get isWaiting(): boolean {
    return false;
  }

  /** Takes in messages that were skipped, which end where `messages` begins. */
  prepend(older: readonly Message[]): void {
    for (const message of [...older, ...this.messages.splice(0)]) this.messages.push(message);
    this.skipped -= older.length;
    this.inputIndex += older.length;
  }

  apply(entry: RunEntry): void {
    if (entry.type === "reply") this.#addReply(entry);
    else if (entry.type === "results") this.#addResults(entry.results, entry.direct);
    else if (entry.type === "updates") {
      const results = [...this.partial];
      for (const [index, position] of entry.positions.entries()) results[position] = entry.results[index] as ToolResult;
      this.#addResults(results, entry.direct);
    } else if (entry.type === "changes") applyPatches(this.saved, entry.patches);
    else if (entry.type === "cut") {
      this.cut = entry.cut;
      this.usageOfSummaries = addUsage(this.usageOfSummaries ?? noUsage(), entry.usage);
    }
  }

  protected read(sources: readonly { untrusted?: readonly string[] }[]): void {
    for (const { untrusted = [] } of sources) this.untrusted = union(this.untrusted, untrusted);
  }

  #addReply({ reply, untrusted, barred, isAskedAgain }: ReplyEntry): void {
    this.read([{ untrusted }]);
    const { text, calls, native, usage } = reply;
    this.step++;
    this.reply = reply;
    this.barred = barred;
    this.isAskedAgain = isAskedAgain === true;
    this.isOpen = calls.length > 0;
    addUsage(this.usage, usage);
    // Providers refuse a history with an empty turn in it.
    if (text !== "" || calls.length > 0) {
      this.messages.push(
        native === undefined ? { role: "assistant", text, calls } : { role: "assistant", text, calls, native },
      );
    }
    if (isAskedAgain) this.messages.push(reminder());
  }

  #addResults(results: ToolResult[], direct: number | undefined): void {
    this.isOpen = results.some(({ status }) => status === "pending");
    this.partial = this.isOpen ? results : [];
    if (this.isOpen) return;
    this.messages.push({ role: "tool", results });
    for (const result of results) this.results.push(result);
    this.read(results);
    this.direct = direct === undefined ? undefined : results[direct];
  }
}

/** What a run does next. It follows from the history alone, so a resumed run decides as a live one would. */
export function nextOf(history: History, maxSteps: number): "think" | "act" | RunStatus {
  const { reply, direct, step, stepOfNews, isOpen, isAskedAgain } = history;
  if (isOpen) return "act";
  if (step === stepOfNews) return "think";
  if (reply?.finish === "refused") return "refused";
  if (reply?.calls.length === 0 && !isAskedAgain) return reply.finish === "stop" ? "done" : "truncated";
  if (direct) return "done";
  return step - (stepOfNews ?? 0) >= maxSteps ? "max_steps" : "think";
}
