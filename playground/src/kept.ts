import { useCallback, useSyncExternalStore } from "react";

const values = new Map<string, unknown>();
const listeners = new Set<() => void>();

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** Like `useState`, but the value outlives its component, so a look at another section loses nothing that was typed. */
export function useKept<Value>(key: string, initial: Value): [Value, (value: Value) => void] {
  const value = useSyncExternalStore(subscribe, () => values.get(key) as Value | undefined);
  const set = useCallback(
    (next: Value) => {
      values.set(key, next);
      for (const listener of listeners) listener();
    },
    [key],
  );
  return [value ?? initial, set];
}
