const drains = new Set<() => Promise<void>>();

function onSigterm(): void {
  // Listening took away the signal's default. A program that listens too decides for itself when to end.
  const isAlone = process.listenerCount("SIGTERM") === 1;
  process.off("SIGTERM", onSigterm);
  void Promise.allSettled(Array.from(drains, (drain) => drain())).then(() => isAlone && process.exit());
}

/** Calls `drain` at SIGTERM, until the returned function is called. A second SIGTERM is not caught. */
export function drainOnSigterm(drain: () => Promise<void>): () => void {
  // First in line, so that it counts the program's `once` listeners before they are gone.
  if (drains.size === 0) process.prependListener("SIGTERM", onSigterm);
  drains.add(drain);
  return () => {
    if (drains.delete(drain) && drains.size === 0) process.off("SIGTERM", onSigterm);
  };
}
