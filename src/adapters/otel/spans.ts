import type { Attributes, Context, Span, Tracer } from "@opentelemetry/api";
import type { ToolEvent } from "../../protocol/events.js";
import type { Usage } from "../../protocol/model.js";
import { textOf } from "../../protocol/result.js";
import { remoteContextOf, tracedCalls } from "../trace-context.js";
import {
  type EventOf,
  finishReasonOf,
  inputMessages,
  jsonOf,
  modelAttributes,
  outputMessages,
  resultAttributes,
  usageAttributes,
} from "./attributes.js";
import { type Api, read, written } from "./span-context.js";

type Open = { readonly span: Span; readonly context: Context };
type OpenRun = Open & { readonly start: EventOf<"run_start">; usage?: Usage };
type OpenStep = { readonly run: OpenRun; readonly time: number };

/** The spans that have started and not ended, by the id of their events. */
export class Spans {
  readonly #calls = new Map<string, Open>();
  readonly #runs = new Map<string, OpenRun>();
  readonly #steps = new Map<string, OpenStep>();

  constructor(
    private readonly api: Api,
    private readonly tracer: Tracer,
    private readonly content: { inputs?: boolean; outputs?: boolean },
  ) {}

  startCall(event: EventOf<"call_start">): void {
    const { id, name, callId, parentId = "" } = event;
    const open = this.#start(event, "execute_tool", name, {
      "gen_ai.tool.name": name,
      "gen_ai.tool.type": "function",
      // A call that no model made has its own id in that place.
      "gen_ai.tool.call.id": callId === id ? undefined : callId,
      "gen_ai.agent.name": this.#steps.get(parentId)?.run.start.agent,
      "gen_ai.tool.call.arguments": this.content.inputs ? jsonOf(event.arguments) : undefined,
    });
    this.#calls.set(id, open);
    const own = open.span.spanContext();
    if (this.api.isSpanContextValid(own)) tracedCalls.set(id, written(own));
  }

  endCall({ id, result }: EventOf<"call_end">): void {
    const span = take(this.#calls, id)?.span;
    tracedCalls.delete(id);
    if (!span) return;
    span.setAttributes(resultAttributes(result));
    if (result.status === "ok" && this.content.outputs) span.setAttribute("gen_ai.tool.call.result", textOf(result));
    if (result.status === "error") this.#fail(span, result.error.code);
    // Backends group by span name, and a model can make up any number of them.
    if (result.status === "error" && result.error.code === "unknown_tool") span.updateName("execute_tool");
    span.end();
  }

  startRun(start: EventOf<"run_start">): void {
    const open = this.#start(start, "invoke_agent", start.agent, {
      ...modelAttributes(start),
      "gen_ai.agent.name": start.agent,
      "toolhaft.run.id": start.runId,
      "toolhaft.resumed": start.resumed || undefined,
    });
    this.#runs.set(start.id, { ...open, start });
  }

  endRun({ id, result }: EventOf<"run_end">): void {
    const run = take(this.#runs, id);
    if (!run) return;
    const { status, text } = result;
    const finish = status === "truncated" || status === "refused" ? status : "stop";
    run.span.setAttributes({
      // The result's own usage would count again what an earlier span of a resumed run has counted.
      ...usageAttributes(run.usage),
      "toolhaft.status": status,
      "gen_ai.input.messages": this.content.inputs ? inputMessages(result) : undefined,
      "gen_ai.output.messages": this.content.outputs && text ? outputMessages({ text, calls: [], finish }) : undefined,
    });
    if (status !== "done" && status !== "paused") this.#fail(run.span, status);
    run.span.end();
  }

  startStep({ id, parentId = "", time }: EventOf<"step_start">): void {
    const run = this.#runs.get(parentId);
    if (run) this.#steps.set(id, { run, time });
  }

  /** Only now is it known whether the model was asked, and for how long, so its span is made after the fact. */
  endStep({ id, step: number, reply, modelDuration }: EventOf<"step_end">): void {
    const step = take(this.#steps, id);
    if (!step || (!reply && modelDuration === 0)) return;
    const { run, time } = step;
    const { provider, model } = run.start;
    const operation = provider?.endsWith("gemini") ? "generate_content" : "chat";
    const attributes = {
      "gen_ai.operation.name": operation,
      ...modelAttributes(run.start),
      ...usageAttributes(reply?.usage),
      "gen_ai.response.finish_reasons": reply && [finishReasonOf(reply)],
      "gen_ai.output.messages": reply && this.content.outputs ? outputMessages(reply) : undefined,
      "toolhaft.step": number,
    };
    const options = { kind: this.api.SpanKind.CLIENT, startTime: time, attributes };
    const span = this.tracer.startSpan(nameOf(operation, model), options, run.context);
    if (!reply) this.#fail(span, "_OTHER");
    span.end(time + modelDuration);
    if (reply?.usage) run.usage = sumOf(run.usage, reply.usage);
  }

  #start({ parentId, tags }: ToolEvent, operation: string, subject: string | undefined, own: Attributes): Open {
    const parent = this.#contextUnder(parentId);
    const attributes = {
      "gen_ai.operation.name": operation,
      ...own,
      "toolhaft.tags": tags.length > 0 ? [...tags] : undefined,
    };
    const span = this.tracer.startSpan(nameOf(operation, subject), { attributes }, parent);
    return { span, context: this.api.trace.setSpan(parent, span) };
  }

  /** A step's calls go beside its model request, under the run: the request has ended before they start. */
  #contextUnder(parentId = ""): Context {
    const open = this.#calls.get(parentId) ?? this.#steps.get(parentId)?.run;
    if (open) return open.context;
    const active = this.api.context.active();
    const remote = remoteContextOf(parentId);
    return remote ? this.api.trace.setSpanContext(active, read(this.api, remote)) : active;
  }

  /** With no message, since that may quote an argument or a secret. */
  #fail(span: Span, type: string): void {
    span.setAttribute("error.type", type).setStatus({ code: this.api.SpanStatusCode.ERROR });
  }
}

function nameOf(operation: string, subject: string | undefined): string {
  return subject ? `${operation} ${subject}` : operation;
}

function take<Value>(from: Map<string, Value>, id: string): Value | undefined {
  const value = from.get(id);
  from.delete(id);
  return value;
}

function sumOf(earlier: Usage | undefined, later: Usage): Usage {
  const sum = { inputTokens: 0, outputTokens: 0, ...earlier };
  for (const [name, count] of Object.entries(later) as [keyof Usage, number | undefined][]) {
    if (count !== undefined) sum[name] = (sum[name] ?? 0) + count;
  }
  return sum;
}
