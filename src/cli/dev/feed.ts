import type { Span, Trace, Update } from "./views.js";

const KEPT_TRACES = 100;
const KEPT_SPANS = 2000;
const BATCH_MILLISECONDS = 25;

type Settings = Pick<Update, "catalog" | "approvals" | "chat">;
type Batch = { settings: Settings; traces: Set<Trace>; spans: Set<Span> };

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

  /** Forgets the oldest traces past the limit. One that runs, or that the chat shows, stays. */
  #dropOldest(): string[] {
    const inChat = new Set(this.#settings.chat?.turns.map(({ traceId }) => traceId));
    const old = [...this.#traces].filter(([id]) => !inChat.has(id)).slice(0, -KEPT_TRACES);
    const dropped = old.filter(([, { trace }]) => trace.status !== "running").map(([id]) => id);
    for (const id of dropped) this.#traces.delete(id);
    return dropped;
  }

  #pending(): Batch {
    if (this.#batch) return this.#batch;
    const batch = (this.#batch = { settings: {}, traces: new Set<Trace>(), spans: new Set<Span>() });
    setTimeout(() => {
      this.#batch = undefined;
      const update = {
        ...batch.settings,
        traces: [...batch.traces],
        spans: [...batch.spans],
        dropped: this.#dropOldest(),
      };
      for (const listener of this.#listeners) listener(update);
    }, BATCH_MILLISECONDS);
    return batch;
  }
}
