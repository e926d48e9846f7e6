type Watchers = { readonly callbacks: Set<(reason: unknown) => void>; readonly listener: () => void };

// One listener a signal: a thousand calls on one signal would else cost quadratic time and draw a leak warning.
const watched = new WeakMap<AbortSignal, Watchers>();

function watch(signal: AbortSignal, callback: (reason: unknown) => void): () => void {
  let watchers = watched.get(signal);
  if (!watchers) {
    const callbacks = new Set<(reason: unknown) => void>();
    watchers = { callbacks, listener: () => callbacks.forEach((each) => each(signal.reason)) };
    watched.set(signal, watchers);
  }
  const { callbacks, listener } = watchers;
  if (callbacks.size === 0) signal.addEventListener("abort", listener);
  callbacks.add(callback);
  return () => {
    if (callbacks.delete(callback) && callbacks.size === 0) signal.removeEventListener("abort", listener);
  };
}

/** Thrown inside the pipeline when a wait or an attempt is cut short. */
export class Stop extends Error {
  constructor(
    readonly code: "timeout" | "aborted",
    /** What was waited for, in words for the model. */
    readonly awaited?: string,
    readonly reason?: unknown,
  ) {
    super(code);
  }
}

/** A signal whose reason is a `Stop` keeps its code, so that a deadline set from outside reads as a timeout. */
function stopFor(reason: unknown, awaited?: string): Stop {
  return reason instanceof Stop ? new Stop(reason.code, awaited) : new Stop("aborted", awaited, reason);
}

export function abortedOf(signals: readonly AbortSignal[]): Stop | undefined {
  for (const signal of signals) if (signal.aborted) return stopFor(signal.reason);
  return undefined;
}

// A longer delay overflows and fires at once.
const LONGEST_TIMER = 2 ** 31 - 1;

/** Calls `stop` once, at an abort or after the timeout, unless the returned function is called first. */
export function whenStopped(
  signals: readonly AbortSignal[],
  timeout: number,
  stop: (why: Stop) => void,
  awaited?: string,
): () => void {
  const aborted = abortedOf(signals);
  if (aborted) {
    stop(aborted);
    return () => {};
  }
  const fire = (why: Stop): void => {
    disarm();
    stop(why);
  };
  const timer = timeout > LONGEST_TIMER ? undefined : setTimeout(() => fire(new Stop("timeout", awaited)), timeout);
  const watches = signals.map((signal) => watch(signal, (reason) => fire(stopFor(reason, awaited))));
  function disarm(): void {
    clearTimeout(timer);
    for (const unwatch of watches) unwatch();
  }
  return disarm;
}

/** Settles as `work` does, or rejects with a `Stop`. */
export function within<T>(
  work: T | PromiseLike<T>,
  signals: readonly AbortSignal[],
  timeout: number,
  awaited?: string,
): Promise<T> {
  return new Promise((resolve, reject) => {
    let isSettled = false;
    let disarm: (() => void) | undefined;
    Promise.resolve(work).then(
      (value) => ((isSettled = true), disarm?.(), resolve(value)),
      (thrown: unknown) => ((isSettled = true), disarm?.(), reject(thrown)),
    );
    // Most work has settled one microtask later, and a timer costs more than the rest of a call.
    void Promise.resolve().then(() => {
      if (!isSettled) disarm = whenStopped(signals, timeout, reject, awaited);
    });
  });
}

/** Like `within`, for work whose result is still wanted after an abort: it then gets `grace` milliseconds more. */
export function withinGrace<T>(
  work: Promise<T>,
  signals: readonly AbortSignal[],
  timeout: number,
  grace: number,
  awaited?: string,
): Promise<T> {
  const waiting = within(work, signals, timeout, awaited);
  if (signals.length === 0) return waiting;
  return waiting.catch((thrown: unknown) => {
    if (!(thrown instanceof Stop && abortedOf(signals))) throw thrown;
    return within(work, [], grace).catch((late: unknown) => Promise.reject(late instanceof Stop ? thrown : late));
  });
}

/** Waits, or rejects with a `Stop` at an abort. */
export function sleep(milliseconds: number, signals: readonly AbortSignal[]): Promise<void> {
  return new Promise((resolve, reject) => {
    whenStopped(signals, milliseconds, (why) => (why.code === "timeout" ? resolve() : reject(why)));
  });
}

// Taken when the module loads, so that a test's fake timers do not freeze every nested call.
const immediately: (callback: () => void) => unknown = globalThis.setImmediate ?? setTimeout;

/** Calls back in a later turn of the event loop, when every promise that can go on has done so. */
export function nextTurn(callback: () => void): void {
  immediately(callback);
}

/** For a promise whose failure is reported elsewhere, or does not matter. */
export function ignore(): undefined {
  return undefined;
}
