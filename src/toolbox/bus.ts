import { callQuietly } from "../pipeline/lineage.js";
import type { Bus } from "../protocol/bus.js";

type Subscription = { readonly handler: (payload: unknown) => unknown };

/** A bus within this process. Give it to a toolbox, and its tools get it as `runtime.bus`. */
export function bus(): Bus {
  const topics = new Map<string, Set<Subscription>>();
  // A copy, so that a handler may add or remove handlers.
  const subscribersOf = (topic: string): Subscription[] => [...(topics.get(topic) ?? [])];
  return {
    on(topic, handler) {
      const subscription = { handler } as Subscription;
      const subscribers = (topics.get(topic) ?? new Set()).add(subscription);
      topics.set(topic, subscribers);
      return () => {
        if (subscribers.delete(subscription) && subscribers.size === 0) topics.delete(topic);
      };
    },
    emit(topic, payload) {
      for (const { handler } of subscribersOf(topic)) callQuietly(handler, payload);
    },
    request: <Reply>(topic: string, payload?: unknown) =>
      Promise.all(subscribersOf(topic).map(async ({ handler }) => handler(payload) as Reply)),
  };
}
