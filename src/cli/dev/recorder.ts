import { storeResult } from "../../journal/stored-result.js";
import type { ToolEvent } from "../../protocol/events.js";
import type { ToolResult } from "../../protocol/result.js";
import { causeOf, glimpse, statusOf } from "../calls/describe.js";
import { note } from "../output.js";
import { paintNote, printable, printableLine, shorten } from "../text.js";
import type { Feed } from "./feed.js";
import type { ApprovalView, ResultView, Span, Trace } from "./views.js";

const LONGEST_TEXT = 100_000;
const KEPT_PROGRESS = 20;

type Opening = Pick<Span, "id" | "parentId" | "kind" | "name" | "sent"> & { status?: string };

/** Turns the events of one trace into its spans. */
export class Recorder {
  readonly #open = new Map<string, Span>();
  /** The names of running calls by id, even of those that the trace has no room for. */
  readonly #calling = new Map<string, string>();

  constructor(
    private readonly feed: Feed,
    readonly trace: Trace,
  ) {}

  readonly hear = (event: ToolEvent): void => {
    const { id, parentId } = event;
    switch (event.type) {
      case "run_start":
        return this.#start({ id, parentId, kind: "run", name: event.agent ?? "Agent" });
      case "step_start":
        this.#start({ id, parentId, kind: "step", name: `Step ${event.step}` });
        return this.#start({ id: modelOf(id), parentId: id, kind: "model", name: "Model" });
      case "model_delta": {
        const { delta } = event;
        if (delta.type === "text") this.#change(modelOf(id), ({ text = "" }) => ({ text: text + delta.text }));
        return;
      }
      case "step_end": {
        const { reply, modelDuration: duration } = event;
        const said = reply && { text: reply.text, usage: reply.usage };
        this.#end(modelOf(id), { ...said, duration, status: reply ? "done" : "no_reply" });
        return this.#end(id, { status: reply ? "done" : "no_reply" });
      }
      case "run_end":
        return this.#end(id, { status: event.result.status, text: event.result.text, usage: event.result.usage });
      case "call_start":
        this.#calling.set(id, event.name);
        // No event says that the model has finished, but its calls start only then.
        this.#change(modelOf(parentId), (model) => ({ status: "done", duration: model.duration ?? since(model) }));
        return this.#start({ id, parentId, kind: "call", name: event.name, sent: sentText(event.arguments) });
      case "call_progress":
        return this.#change(id, ({ progress = [] }) => ({
          progress: [...progress.slice(1 - KEPT_PROGRESS), glimpse(event.data, 200)],
        }));
      case "call_end": {
        const { result, duration } = event;
        this.#calling.delete(id);
        const cause = causeOf(result);
        if (cause) note(paintNote("yellow", `${printableLine(`${event.name} (call ${event.callId})`)}\n${cause}`));
        return this.#end(id, { status: statusOf(result), duration, result: resultView(result) });
      }
    }
  };

  #start(opening: Opening): void {
    const span = { status: "running", ...opening, traceId: this.trace.id, start: now() };
    if (this.feed.putSpan(span)) this.#open.set(span.id, span);
  }

  #end(id: string, ending: Partial<Span>): void {
    this.#change(id, (span) => ({ duration: since(span), ...ending }));
    this.#open.delete(id);
  }

  isCalling(name: string): boolean {
    return [...this.#calling.values()].includes(name);
  }

  startApproval({ id, name, input }: ApprovalView): void {
    // An approval names only its tool, so where several calls of that run, it goes beside them and not under one.
    const [first, another] = [...this.#open.values()].filter((span) => span.kind === "call" && span.name === name);
    if (first && !another) this.#change(first.id, () => ({ status: "waiting" }));
    const parentId = another ? first?.parentId : first?.id;
    this.#start({ id, parentId, kind: "approval", name, sent: input, status: "waiting" });
  }

  endApproval(id: string, status: string, reason?: string): void {
    this.#change(this.#open.get(id)?.parentId ?? "", () => ({ status: "running" }));
    this.#end(id, { status, text: reason });
  }

  #change(id: string, change: (span: Span) => Partial<Span>): void {
    const span = this.#open.get(id);
    if (span) this.feed.putSpan(Object.assign(span, change(span)));
  }
}

/** An event's own time is in whole milliseconds, and most calls take less than one. */
export function now(): number {
  return performance.timeOrigin + performance.now();
}

function since({ start }: Span): number {
  return now() - start;
}

function modelOf(stepId: string | undefined): string {
  return `${stepId} model`;
}

function sentText(sent: string | object): string {
  try {
    return printable(shorten(typeof sent === "string" ? sent : (JSON.stringify(sent) ?? ""), LONGEST_TEXT));
  } catch {
    return "(not JSON)";
  }
}

function resultView(result: ToolResult): ResultView {
  const stored = storeResult(result);
  const artifact = stored.status === "ok" ? stored.artifact : undefined;
  return {
    content: stored.content,
    artifact: artifact && printable(shorten(JSON.stringify(JSON.parse(artifact), undefined, 2), LONGEST_TEXT)),
    repairs: stored.status === "ok" ? stored.repairs.slice(0, 100) : [],
    issues: (stored.status === "error" && stored.error.issues) || [],
    hasHiddenCause: causeOf(result) !== undefined,
  };
}
