import type { Span, Trace, Update } from "./views.js";

const KEPT_TRACES = 100;
const KEPT_SPANS = 2000;
const BATCH_MILLISECONDS = 25;

type Settings = Pick<Update, "catalog" | "approvals" | "conversation">;
type Batch = { settings: Settings; traces: Set<Trace>; spans: Set<Span>; dropped: string[] };

/** What the page shows, kept here so that every tab, and one that is refreshed, shows the same. */
export class Feed {
  readonly #listeners = new Set<(update: Update) => void>();
  readonly #settings: Settings = {};
  readonly #traces = new Map<string, { trace: Trace; spans: Set<Span> }>();
  #batch: Batch | undefined;

  /** Tells the listener everything, and then each change, until the returned function is called. */
  subscribe(listener: (update: Update) => void): () => void {
    const kept = [...this.#traces.values()];
    const spans = kept.flatMap((each) => [...each.spans]);
    listener({ ...this.#settings, traces: kept.map(({ trace }) => trace), spans });
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  set(settings: Settings): void {
    Object.assign(this.#settings, settings);
    Object.assign(this.#pending().settings, settings);
  }

  /** Call it for a new trace, and after each change to one. */
  putTrace(trace: Trace): void {
    this.#pending().traces.add(trace);
    if (!this.#traces.has(trace.id)) this.#traces.set(trace.id, { trace, spans: new Set() });
    for (const [id, kept] of this.#traces) {
      if (this.#traces.size <= KEPT_TRACES) break;
      if (kept.trace.status === "running") continue;
      this.#traces.delete(id);
      this.#pending().dropped.push(id);
    }
  }

  /** The same for a span. It is `false` if the trace has no room for it. */
  putSpan(span: Span): boolean {
    const kept = this.#traces.get(span.traceId);
    if (!kept) return false;
    if (kept.spans.size >= KEPT_SPANS && !kept.spans.has(span)) {
      kept.trace.omitted++;
      this.putTrace(kept.trace);
      return false;
    }
    kept.spans.add(span);
    this.#pending().spans.add(span);
    return true;
  }

  #pending(): Batch {
    if (this.#batch) return this.#batch;
    const batch = (this.#batch = { settings: {}, traces: new Set<Trace>(), spans: new Set<Span>(), dropped: [] });
    setTimeout(() => {
      this.#batch = undefined;
      const update = { ...batch.settings, traces: [...batch.traces], spans: [...batch.spans], dropped: batch.dropped };
      for (const listener of this.#listeners) listener(update);
    }, BATCH_MILLISECONDS);
    return batch;
  }
}
