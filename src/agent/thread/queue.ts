// The lease lets one turn run at a time, in any order. This keeps the order of those that one process asks for.
import type { Store } from "../../protocol/store.js";
import { abortedOf, within } from "../../protocol/waiting.js";
import type { StoredThread } from "./stored-thread.js";

/** For each thread that has a queue, by key: resolves when the last turn in the queue has ended. */
const lastInQueue = new WeakMap<Store, Map<string, Promise<void>>>();

export type Place = {
  /** Resolves when the turns ahead have ended, and rejects with a `Stop` at an abort. */
  reached(): Promise<void>;
  leave(): void;
};

export function joinQueue(thread: StoredThread): Place {
  const { store, key, patience } = thread;
  const queues = lastInQueue.get(store) ?? new Map<string, Promise<void>>();
  lastInQueue.set(store, queues);
  let ahead = queues.get(key);
  let end!: () => void;
  const ended = new Promise<void>((resolve) => (end = resolve));
  queues.set(key, ended);

  async function reached(): Promise<void> {
    while (ahead) {
      try {
        await within(ahead, patience.signals, store.lease);
        ahead = undefined;
      } catch (stop) {
        if (abortedOf(patience.signals)) throw stop;
        // A serverless host can drop one request and keep the process, and that request's turn then never ends.
        await thread.read();
        if (!thread.isBusy) ahead = undefined;
      }
    }
  }

  function release(): void {
    end();
    if (queues.get(key) === ended) queues.delete(key);
  }
  // A turn that gave up waiting must not let those behind it past those ahead.
  return { reached, leave: () => (ahead ? void ahead.then(release) : release()) };
}
