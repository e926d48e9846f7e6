import type { Tracer } from "@opentelemetry/api";
import { SetupError } from "../../protocol/errors.js";
import type { Listener } from "../../protocol/events.js";
import { openTelemetry } from "./span-context.js";
import { Spans } from "./spans.js";

export type OtelOptions = {
  /** Records each call's arguments, and the message that started a run. */
  inputs?: boolean;
  /** Records the text of each successful result, and the model's replies, which hold its arguments. */
  outputs?: boolean;
};

/** A listener for `onEvent` that makes a span of each run, model request and call, by the GenAI conventions. */
export function otel(tracer: Tracer, options: OtelOptions = {}): Listener {
  const api = openTelemetry("otel()");
  if (typeof tracer?.startSpan !== "function")
    throw new SetupError('otel() takes a tracer: otel(trace.getTracer("my-service")).');
  const spans = new Spans(api, tracer, options);
  return (event) => {
    switch (event.type) {
      case "call_start":
        return spans.startCall(event);
      case "call_end":
        return spans.endCall(event);
      case "run_start":
        return spans.startRun(event);
      case "run_end":
        return spans.endRun(event);
      case "step_start":
        return spans.startStep(event);
      case "step_end":
        return spans.endStep(event);
      default:
        return undefined;
    }
  };
}
