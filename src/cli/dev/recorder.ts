import { isDeepStrictEqual } from "node:util";
import { anyEntryNamed, storeResult } from "../../core.js";
import type { ToolEvent } from "../../protocol/events.js";
import type { ToolResult } from "../../protocol/result.js";
import { causeOf, glimpse, statusOf } from "../calls/describe.js";
import type { Loaded } from "../load-tools.js";
import { note } from "../output.js";
import { paintNote, printable, printableLine, shorten } from "../text.js";
import type { Feed } from "./feed.js";
import type { ApprovalView, ResultView, Span, Trace } from "./views.js";

const LONGEST_TEXT = 100_000;
const KEPT_PROGRESS = 20;
const KEPT_REPAIRS = 100;

type Opening = Pick<Span, "id" | "parentId" | "kind" | "name" | "pause" | "sent" | "script"> & { status?: string };

type Reading = { json: unknown; repairs: ResultView["repairs"] };
type RunningCall = { name: string; sent: string | object; reading?: Promise<Reading>; hasAsked?: boolean };

/** Turns the events of one trace into its spans. */
export class Recorder {
  readonly #open = new Map<string, Span>();
  /** The running calls by id, including any that the trace has no room for. */
  readonly #calling = new Map<string, RunningCall>();

  constructor(
    private readonly feed: Feed,
    readonly trace: Trace,
    private readonly loaded: Loaded,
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
        this.#calling.set(id, { name: event.name, sent: event.arguments });
        // No event says that the model has finished, but its calls start only then.
        this.#change(modelOf(parentId), (model) => ({ status: "done", duration: model.duration ?? since(model) }));
        return this.#start({
          id,
          parentId,
          kind: "call",
          name: event.name,
          ...sentView(this.loaded, event.name, event.arguments),
        });
      case "call_progress":
        return this.#change(id, ({ progress = [] }) => ({
          progress: [...progress.slice(1 - KEPT_PROGRESS), glimpse(event.data, 200)],
        }));
      case "call_end": {
        const { result, duration } = event;
        if (result.status === "error" && result.error.code !== "invalid_arguments") void this.#addRepairs(id);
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

  isCalling(id: string): boolean {
    return this.#calling.has(id);
  }

  /** The ids of the running calls that may be the one to ask. An approval names a tool and an input, but no call. */
  async callsLike({ name, input }: { name: string; input: unknown }): Promise<string[]> {
    const named = [...this.#calling].filter(([, call]) => call.name === name);
    const readings = named.length > 1 ? await Promise.all(named.map(([, call]) => this.#read(call))) : [];
    const same = named.filter((_, index) => isDeepStrictEqual(readings[index]?.json, input));
    // If middleware changed the input, no call matches it, so fall back to every call of that tool.
    return (same.length > 0 ? same : named).map(([id]) => id);
  }

  startApproval({ id, kind: pause, name, input }: ApprovalView, askers: readonly string[]): void {
    const parentId = askers.find((each) => this.#calling.get(each)?.hasAsked !== true) ?? askers[0];
    const call = this.#calling.get(parentId ?? "");
    if (call) call.hasAsked = true;
    this.#start({ id, parentId, kind: "approval", pause, name, sent: input, status: "waiting" });
    this.#markWaiting();
  }

  endApproval(id: string, status: string, reason?: string): void {
    this.#end(id, { status, text: reason });
    this.#markWaiting();
  }

  /** Whatever has an open approval below it waits, and the rest runs. */
  #markWaiting(): void {
    const waiting = new Set([...this.#open.values()].filter(({ kind }) => kind === "approval"));
    for (const { parentId = "" } of waiting) {
      const parent = this.#open.get(parentId);
      if (parent) waiting.add(parent);
    }
    for (const span of this.#open.values()) {
      const status = waiting.has(span) ? "waiting" : "running";
      if (span.kind !== "model" && span.status !== status) this.#change(span.id, () => ({ status }));
    }
  }

  /** Only a result that is `ok` lists its repairs. */
  async #addRepairs(id: string): Promise<void> {
    const [call, span] = [this.#calling.get(id), this.#open.get(id)];
    if (!call || !span) return;
    const { repairs } = await this.#read(call);
    if (!span.result || repairs.length === 0) return;
    span.result.repairs = repairs.slice(0, KEPT_REPAIRS);
    this.feed.putSpan(span);
  }

  /** Reads a call's arguments a second time, since no event says what came of the first. */
  #read(call: RunningCall): Promise<Reading> {
    return (call.reading ??= readAgain(this.loaded, call));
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

async function readAgain({ inside }: Loaded, { name, sent }: RunningCall): Promise<Reading> {
  try {
    const entry = anyEntryNamed(inside, name);
    const reading = await entry?.tool.reader.read(sent, entry.settings);
    // A sub-agent's tools are not among the entries.
    return reading?.ok ? reading : { json: typeof sent === "string" ? JSON.parse(sent) : sent, repairs: [] };
  } catch {
    return { json: undefined, repairs: [] };
  }
}

function modelOf(stepId: string | undefined): string {
  return `${stepId} model`;
}

/** A script is shown as code, since in JSON it would be one long line. */
function sentView({ inside }: Loaded, name: string, sent: string | object): Pick<Span, "sent" | "script"> {
  const script = anyEntryNamed(inside, name)?.tool.onlyNests ? scriptIn(sent) : undefined;
  return script === undefined ? { sent: sentText(sent) } : { script: sentText(script) };
}

function scriptIn(sent: string | object): string | undefined {
  try {
    const { code } = (typeof sent === "string" ? JSON.parse(sent) : sent) as { code?: unknown };
    return typeof code === "string" ? code : undefined;
  } catch {
    return undefined;
  }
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
    repairs: stored.status === "ok" ? stored.repairs.slice(0, KEPT_REPAIRS) : [],
    issues: (stored.status === "error" && stored.error.issues) || [],
    hasHiddenCause: causeOf(result) !== undefined,
  };
}
