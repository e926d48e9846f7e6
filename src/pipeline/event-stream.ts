import type { Listener, ToolEvent } from "../protocol/events.js";
import { LINEAGE, lineageOf, type Parent } from "./lineage.js";
import type { CallOptions } from "./options.js";

/** Yields the events of the work that `start` begins, and returns its value. Leaving early cancels it. */
export function eventStream<Options extends CallOptions, Value>(
  options: Options,
  start: (options: Options) => Promise<Value>,
): AsyncGenerator<ToolEvent, Value, undefined> {
  const leaving = new AbortController();
  let isOver = false;
  const events = eventsOf(options, (streamed) => start(streamed).finally(() => (isOver = true)), leaving);
  // A generator queues `return` behind a `next` that is waiting, and by the next event a write may have started.
  const leave = events.return.bind(events);
  events.return = (value) => {
    if (!isOver) leaving.abort();
    return leave(value);
  };
  return events;
}

async function* eventsOf<Options extends CallOptions, Value>(
  options: Options,
  start: (options: Options) => Promise<Value>,
  leaving: AbortController,
): AsyncGenerator<ToolEvent, Value, undefined> {
  let events: ToolEvent[] = [];
  let wake = (): void => {};
  let done = false;
  const onEvent: Listener = (event) => {
    events.push(event);
    wake();
  };
  const finish = (): void => {
    done = true;
    wake();
  };

  // The caller's own signal and listener stay in force, as the lineage of a parent that adds nothing else.
  const parent: Parent = { id: "", [LINEAGE]: lineageOf(options) };
  const work = start({ ...options, parent, signal: leaving.signal, onEvent });
  const settled = work.then(finish, finish);
  try {
    while (!done || events.length > 0) {
      if (events.length === 0) await new Promise<void>((resolve) => (wake = resolve));
      const ready = events;
      events = [];
      yield* ready;
    }
    return await work;
  } finally {
    if (!done) leaving.abort();
    await settled;
  }
}
