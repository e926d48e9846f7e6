/** W3C Trace Context, as it travels in MCP's `_meta` or in a queued job. */
export type TraceContext = { traceparent: string; tracestate?: string };

const TRACEPARENT = /^00-(?!0{32})[0-9a-f]{32}-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2}$/;
const TRACESTATE = /^[ -~]{1,512}$/;

/** By the id of a call that has not ended. `otel(tracer)` fills and empties it. */
export const tracedCalls: Map<string, TraceContext> = new Map();

/** What to send along with remote work, given `runtime.call`. Nothing unless `otel(tracer)` hears that call. */
export function traceContextOf(call: { readonly id: string }): TraceContext | undefined {
  return tracedCalls.get(call.id);
}

/**
 * The `parent` option that starts a call under a span of another process. Nothing if what arrived is not a trace
 * context. The parent's id is the context itself, so there is nothing to remember or clean up.
 */
export function remoteParent(received: unknown): { id: string } | undefined {
  const { traceparent, tracestate } = (received ?? {}) as Record<string, unknown>;
  if (typeof traceparent !== "string" || !TRACEPARENT.test(traceparent)) return undefined;
  const hasState = typeof tracestate === "string" && TRACESTATE.test(tracestate);
  return { id: hasState ? `${traceparent} ${tracestate}` : traceparent };
}

/** Reads back the id that `remoteParent` made. */
export function remoteContextOf(parentId: string): TraceContext | undefined {
  const traceparent = parentId.split(" ", 1)[0] as string;
  if (!TRACEPARENT.test(traceparent)) return undefined;
  const tracestate = parentId.slice(traceparent.length + 1);
  return tracestate ? { traceparent, tracestate } : { traceparent };
}
