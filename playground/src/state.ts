import { useSyncExternalStore } from "react";
import {
  addressOf,
  type ApprovalView,
  ask,
  type Catalog,
  type ChatView,
  type Span,
  type Trace,
  type Update,
} from "./server.js";

export type Run = Trace & { spans: ReadonlyMap<string, Span> };

type State = {
  catalog?: Catalog;
  approvals: ApprovalView[];
  chat: ChatView;
  /** Oldest first. */
  runs: ReadonlyMap<string, Run>;
  isOffline: boolean;
  /** What came of the latest action, where the page would not show it otherwise. */
  notice?: { text: string; isRefusal: boolean };
};

type Answer = { traceId?: string };

const RECONNECT_MILLISECONDS = 2000;

const EMPTY: State = { approvals: [], chat: { turns: [], canRetry: false }, runs: new Map(), isOffline: false };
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
  const socket = new WebSocket(addressOf("updates"));
  let isFirst = true;
  socket.addEventListener("close", () => {
    set({ isOffline: true });
    setTimeout(followServer, RECONNECT_MILLISECONDS);
  });
  socket.addEventListener("message", ({ data }: MessageEvent<string>) => {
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

export function showNotice(text: string | undefined, isRefusal = false): void {
  set({ notice: text === undefined ? undefined : { text, isRefusal } });
}

const unanswered = new Map<string, Promise<Answer | undefined>>();

/**
 * Asks the server to do something. A refusal is shown at the top of the page, and gives `undefined`.
 * Until the answer comes, the same request is not sent again: on a slow server, people press twice.
 */
export function act(action: string, body?: object): Promise<Answer | undefined> {
  const request = JSON.stringify([action, body]);
  const answer = unanswered.get(request) ?? perform(action, body).finally(() => unanswered.delete(request));
  unanswered.set(request, answer);
  return answer;
}

async function perform(action: string, body?: object): Promise<Answer | undefined> {
  try {
    showNotice(undefined);
    const answer = await ask<Answer>(action, body);
    // The run arrives over the socket a moment later. Wait for it, or a link to the run would find nothing.
    const { traceId } = answer;
    if (traceId) await until(() => state.runs.has(traceId) || state.isOffline);
    return answer;
  } catch (error) {
    showNotice((error as Error).message, true);
    return undefined;
  }
}

async function until(isMet: () => boolean): Promise<void> {
  if (isMet()) return;
  const { promise, resolve } = Promise.withResolvers<void>();
  const unsubscribe = subscribe(() => isMet() && resolve());
  await promise.finally(unsubscribe);
}
