import { keepLease, pollDelay } from "../journal/lease.js";
import { decode, encode, RUN_RECORD } from "../journal/records.js";
import { sleep, Stop, within } from "../pipeline/waiting.js";
import type { Store, StoreRecord } from "../protocol/store.js";
import { decodeEntry, encodeEntry, type RunEntry } from "./entries.js";

const STORE_PATIENCE = 120_000;

/** A run's record in the store, held under a lease by the one process that drives the run. */
export class RunLog {
  #tail: Promise<void> | undefined;
  #unwritten = 0;
  readonly #stopRenewing: () => void;

  private constructor(
    private readonly store: Store,
    private readonly head: StoreRecord,
    /** What earlier drivers stored. */
    readonly past: readonly RunEntry[],
    readonly wasPaused = false,
  ) {
    this.#stopRenewing = keepLease(store, head);
  }

  /** Takes the run, waiting while another drives it. Gives nothing if it must exist and does not. */
  static async open(
    store: Store,
    key: string,
    mustExist: boolean,
    signals: readonly AbortSignal[],
  ): Promise<RunLog | undefined> {
    const fresh = encode(key, "running", RUN_RECORD);
    if (!mustExist && (await bounded(store, store.put(fresh, undefined)))) return new RunLog(store, fresh, []);
    for (let looks = 0; ; looks++) {
      const stored = await bounded(store, store.get(key));
      if (!stored && mustExist) return undefined;
      // Refuses a newer format before anything is written over it.
      if (stored) decode(stored);
      const isFree = stored?.state !== "running" || stored.lapsed;
      if (isFree && (await bounded(store, store.put(fresh, stored?.revision)))) {
        const past = await bounded(store, store.log(key));
        return new RunLog(store, fresh, past.map(decodeEntry), stored?.state === "waiting");
      }
      await sleep(pollDelay(looks), signals).catch((stop: Stop) => Promise.reject(stop.reason));
    }
  }

  /** Entries are stored in the order given, and none is stored after one that failed. */
  append(entry: RunEntry): Promise<void> {
    return (this.#tail = this.#write(encodeEntry(entry), this.#unwritten++ > 0 ? this.#tail : undefined));
  }

  async #write(text: string, before: Promise<void> | undefined): Promise<void> {
    if (before) await before;
    if (!(await bounded(this.store, this.store.append(this.head.key, this.head.revision, text)))) {
      throw new Error("This process lost its lease on the run, and another has taken it over.");
    }
    this.#unwritten--;
  }

  /** Lets the run go. If the store fails here, the lease runs out, to the same effect. */
  async close(isPaused: boolean): Promise<void> {
    this.#stopRenewing();
    const next = encode(this.head.key, isPaused ? "waiting" : "finished", RUN_RECORD);
    try {
      await bounded(this.store, this.store.put(next, this.head.revision));
    } catch {}
  }
}

function bounded<T>(store: Store, work: Promise<T>): Promise<T> {
  if (!store.durable) return work;
  return within(work, [], STORE_PATIENCE).catch((thrown: unknown) => {
    throw thrown instanceof Stop ? new Error(`The store did not answer within ${STORE_PATIENCE} ms.`) : thrown;
  });
}
