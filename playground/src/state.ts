import { useSyncExternalStore } from "react";
import { addressOf, type ApprovalView, ask, type Catalog, type Span, type Trace, type Update } from "./server.js";

export type Run = Trace & { spans: ReadonlyMap<string, Span> };

type State = {
  catalog?: Catalog;
  approvals: ApprovalView[];
  conversation: number;
  /** Oldest first. */
  runs: ReadonlyMap<string, Run>;
  isOffline: boolean;
  /** Why the latest action was refused. */
  refusal?: string;
};

const EMPTY: State = { approvals: [], conversation: 0, runs: new Map(), isOffline: false };
const listeners = new Set<() => void>();
let state = EMPTY;

function set(change: Partial<State>): void {
  state = { ...state, ...change };
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function useServer<Key extends keyof State>(key: Key): State[Key] {
  return useSyncExternalStore(subscribe, () => state[key]);
}

export function followServer(): void {
  const source = new EventSource(addressOf("updates"));
  let isFirst = true;
  source.addEventListener("error", () => {
    isFirst = true;
    set({ isOffline: true });
  });
  source.addEventListener("message", ({ data }: MessageEvent<string>) => {
    const { traces, spans, dropped, ...settings } = JSON.parse(data) as Update;
    const before = isFirst ? EMPTY : state;
    isFirst = false;
    set({ ...before, ...settings, runs: merged(before.runs, { traces, spans, dropped }) });
  });
}

/** A run that did not change keeps its identity, so that it is not drawn again. */
function merged(before: State["runs"], { traces = [], spans = [], dropped = [] }: Update): State["runs"] {
  const runs = new Map(before);
  for (const trace of traces) runs.set(trace.id, { ...trace, spans: runs.get(trace.id)?.spans ?? new Map() });
  for (const [id, changed] of Map.groupBy(spans, ({ traceId }) => traceId)) {
    const run = runs.get(id);
    if (run)
      runs.set(id, { ...run, spans: new Map([...run.spans, ...changed.map((span) => [span.id, span] as const)]) });
  }
  for (const id of dropped) runs.delete(id);
  return runs;
}

/** Asks the server to do something. A refusal is shown at the top of the page, and gives `undefined`. */
export async function act(action: string, body?: object): Promise<{ traceId?: string } | undefined> {
  try {
    set({ refusal: undefined });
    return await ask(action, body);
  } catch (error) {
    set({ refusal: (error as Error).message });
    return undefined;
  }
}
