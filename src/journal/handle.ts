import { SetupError } from "../protocol/errors.js";
import { uniqueId } from "../protocol/ids.js";
import type { Store, StoredRecord } from "../protocol/store.js";
import { ignore, sleep, Stop, withinGrace } from "../protocol/waiting.js";
import { type AnyRecord, decode, encode, labelsOf, type Standing } from "./records.js";

/** How long a store is waited for. */
export type Patience = { readonly signals: readonly AbortSignal[]; readonly timeout: number };

/** For work that no call's signal or timeout covers. */
export const PATIENT: Patience = { signals: [], timeout: 120_000 };

/** After an abort, how long a store still has to answer, so that a cancelled call can say truly how far it got. */
const GRACE = 500;

/** The store failed or did not answer. `cause` is its error, or the `Stop` that ended the wait. */
export class StoreFailure extends Error {
  constructor(cause: unknown) {
    super(cause instanceof Error && !(cause instanceof Stop) ? cause.message : "The store did not answer.", { cause });
  }
}

const instantStores = new WeakSet<Store>();

/** For a memory store that no user can reach or wrap. It can neither fail nor hang, so its answers need no time limit. */
export function markInstant(store: Store): Store {
  instantStores.add(store);
  return store;
}

export async function fromStore<T>(work: () => Promise<T>, { signals, timeout }: Patience): Promise<T> {
  try {
    return await withinGrace(work(), signals, timeout, GRACE, "its store");
  } catch (thrown) {
    throw thrown instanceof SetupError ? thrown : new StoreFailure(thrown);
  }
}

/** A record as it was last read or written. */
export type Seen<Kind extends AnyRecord> = Standing<Kind> & { readonly revision: string; readonly lapsed: boolean };

export function seenOf<Kind extends AnyRecord>({ state, revision, lapsed }: StoredRecord, record: Kind): Seen<Kind> {
  return { state, revision, lapsed, record };
}

/**
 * One record of a store, for calls and runs alike. A write replaces only what this handle last saw, and a `running`
 * record that it wrote has its lease renewed until the next write or `letGo`.
 */
export class RecordHandle<Kind extends AnyRecord> {
  #seen: Seen<Kind> | undefined;
  #isHeld = false;
  #renewal: ReturnType<typeof setInterval> | undefined;
  #appended: Promise<void> | undefined;

  constructor(
    readonly store: Store,
    readonly key: string,
    readonly patience: Patience = PATIENT,
    seen?: Seen<Kind>,
  ) {
    this.#seen = seen;
  }

  get seen(): Seen<Kind> | undefined {
    return this.#seen;
  }

  /** Whether this handle has the record's lease. */
  get isHeld(): boolean {
    return this.#isHeld;
  }

  /** Whether another holds the record's lease. */
  get isBusy(): boolean {
    return !this.#isHeld && this.#seen?.state === "running" && !this.#seen.lapsed;
  }

  async read(): Promise<Seen<Kind> | undefined> {
    const stored = await this.#ask(() => this.store.get(this.key));
    return (this.#seen = stored && seenOf(stored, decode<Kind>(stored)));
  }

  /** Reads again and again, soon at first and then four times a second, until no other holds the lease. */
  async untilFree(timeout: number, awaited: string): Promise<void> {
    const deadline = Date.now() + timeout;
    for (let looks = 0; this.isBusy; looks++) {
      const left = deadline - Date.now();
      if (left <= 0) throw new Stop("timeout", awaited);
      await sleep(Math.min(2 ** looks, 250, left), this.patience.signals);
      await this.read();
    }
  }

  /** Writes the record, or with nothing removes it. Gives `false` if another has written since this handle looked. */
  async write(next: Standing<Kind> | undefined): Promise<boolean> {
    // An entry that is still on its way would be refused under the new revision.
    if (this.#appended) await this.#appended.catch(ignore);
    const before = this.#seen;
    const revision = uniqueId();
    const isNewClaim = next?.state === "running" && !this.#isHeld;
    const startedAt = Date.now();
    let writing: Promise<boolean> | undefined;
    try {
      if (!(await this.#ask(() => (writing = this.#put(next, revision, before?.revision))))) return false;
      // A claim that was this slow may have lapsed and been settled already, or would lapse before its first renewal.
      const isStale = isNewClaim && Date.now() - startedAt > this.store.lease / 2;
      if (isStale && !(await this.#ask(() => this.store.renew(this.key, revision)))) return false;
    } catch (thrown) {
      // The claim may have been written, or may yet be. Nothing has started under it, so it should not stay.
      const undo = (): Promise<unknown> => this.#put(before, uniqueId(), revision);
      if (isNewClaim && before?.state !== "running") writing?.then(undo, undo).catch(ignore);
      throw thrown;
    }
    this.letGo();
    this.#seen = next && { state: next.state, record: next.record, revision, lapsed: false };
    if (next?.state === "running") this.#hold(revision);
    return true;
  }

  /** Stops renewing the lease. A record that is still `running` then lapses, as if the process had died. */
  letGo(): void {
    clearInterval(this.#renewal);
    this.#isHeld = false;
  }

  /**
   * Adds to the log, in the order given and never after an entry that failed. Give more `tries` only to an entry that
   * does no harm if it is stored twice.
   */
  append(entry: string, tries = 1): Promise<void> {
    return (this.#appended = this.#append(entry, tries, this.#appended));
  }

  log(): Promise<string[]> {
    return this.#ask(() => this.store.log(this.key));
  }

  /** At least the last `count` entries of the log. */
  tail(count: number): Promise<string[]> {
    return this.#ask(() => this.store.tail?.(this.key, count) ?? this.store.log(this.key));
  }

  async #append(entry: string, tries: number, earlier: Promise<void> | undefined): Promise<void> {
    if (earlier) await earlier;
    const { revision } = this.#seen as Seen<Kind>;
    let isStored: boolean;
    try {
      isStored = await this.#ask(() => this.store.append(this.key, revision, entry));
    } catch (thrown) {
      if (tries > 1 && !((thrown as Error).cause instanceof Stop)) return this.#append(entry, tries - 1, undefined);
      throw thrown;
    }
    if (!isStored) throw new StoreFailure(new Error("This process lost its lease, and another has taken over."));
  }

  #put(next: Standing<Kind> | undefined, revision: string, expected: string | undefined): Promise<boolean> {
    const { store, key } = this;
    if (!next) return expected === undefined ? Promise.resolve(true) : store.remove(key, expected);
    const { state } = next;
    const data = encode(next.record);
    return store.put(
      store.find ? { key, revision, state, data, labels: labelsOf(next) } : { key, revision, state, data },
      expected,
    );
  }

  #hold(revision: string): void {
    this.#isHeld = true;
    if (this.store.lease === Infinity) return;
    // Three renewals a lease, so that one can fail with no harm. If all do, the next write's revision check decides.
    const renew = async (): Promise<boolean> => this.store.renew(this.key, revision);
    this.#renewal = setInterval(() => void renew().catch(ignore), this.store.lease / 3);
  }

  #ask<T>(work: () => Promise<T>): Promise<T> {
    return instantStores.has(this.store) ? work() : fromStore(work, this.patience);
  }
}
