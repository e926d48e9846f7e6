import type { Store, StoreRecord } from "../protocol/store.js";

/** Renews a running record's lease until the returned function is called. */
export function keepLease(store: Store, { key, revision }: StoreRecord): () => void {
  if (store.lease === Infinity) return () => {};
  // Three renewals a lease, so that one can fail with no harm. If all do, the next write's revision check decides.
  const renew = async (): Promise<boolean> => store.renew(key, revision);
  const timer = setInterval(() => void renew().catch(() => {}), store.lease / 3);
  return () => clearInterval(timer);
}

/** Milliseconds before the next look at a record that another holds: soon at first, then four times a second. */
export function pollDelay(looks: number): number {
  return Math.min(2 ** looks, 250);
}
