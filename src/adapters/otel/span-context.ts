import type { SpanContext } from "@opentelemetry/api";
import { optionalPeer } from "../peer.js";
import type { TraceContext } from "../trace-context.js";

export type Api = typeof import("@opentelemetry/api");

export const openTelemetry = optionalPeer<Api>("@opentelemetry/api", () => require("@opentelemetry/api"));

// Not the API's propagator, which does nothing until a program registers one.

export function written({ traceId, spanId, traceFlags, traceState }: SpanContext): TraceContext {
  const traceparent = `00-${traceId}-${spanId}-${traceFlags.toString(16).padStart(2, "0")}`;
  const tracestate = traceState?.serialize();
  return tracestate ? { traceparent, tracestate } : { traceparent };
}

export function read(api: Api, { traceparent, tracestate }: TraceContext): SpanContext {
  const [, traceId = "", spanId = "", flags = ""] = traceparent.split("-");
  const traceState = tracestate === undefined ? undefined : api.createTraceState(tracestate);
  return { traceId, spanId, traceFlags: Number.parseInt(flags, 16), traceState, isRemote: true };
}
