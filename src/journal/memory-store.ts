import { SetupError } from "../protocol/errors.js";
import type { RecordState, Store, StoredRecord, StoreRecord } from "../protocol/store.js";

export type MemoryStoreOptions = {
  /** How many finished records to keep, and as many of unknown outcome. The default is 10,000. */
  capacity?: number;
  /** In one process a holder cannot vanish, so by default a lease never runs out. */
  lease?: number;
};

const WAITING_RETENTION = 7 * 24 * 60 * 60 * 1000;

/** Each is a link in the list of its state, oldest first, so that dropping the oldest takes constant time. */
type Slot = { record: StoreRecord; writtenAt: number; log: string[] | undefined; older?: Slot; newer?: Slot };
type Queue = { oldest?: Slot; newest?: Slot; size: number };

/** The default store. Make one yourself to share it between toolboxes, or to change its capacity. */
export function memoryStore({ capacity = 10_000, lease = Infinity }: MemoryStoreOptions = {}): Store {
  for (const [option, value] of Object.entries({ capacity, lease })) {
    // A store that keeps nothing would let every repeat run.
    if (!(value >= 1)) throw new SetupError(`The "${option}" of memoryStore() must be 1 or more.`);
  }
  const slots = new Map<string, Slot>();
  const queues: Record<RecordState, Queue> = {
    running: { size: 0 },
    waiting: { size: 0 },
    unknown: { size: 0 },
    finished: { size: 0 },
  };

  function unlink({ record, older, newer }: Slot): void {
    const queue = queues[record.state];
    if (older) older.newer = newer;
    else queue.oldest = newer;
    if (newer) newer.older = older;
    else queue.newest = older;
    queue.size--;
  }

  function drop(slot: Slot): void {
    unlink(slot);
    slots.delete(slot.record.key);
  }

  function add(record: StoreRecord, log: string[] | undefined): void {
    const queue = queues[record.state];
    const slot: Slot = { record, log, writtenAt: Date.now(), older: queue.newest, newer: undefined };
    if (queue.newest) queue.newest.newer = slot;
    else queue.oldest = slot;
    queue.newest = slot;
    queue.size++;
    slots.set(record.key, slot);
    while (queue.oldest && isSurplus(queue.oldest, queue.size)) drop(queue.oldest);
  }

  // Traffic must never push out a running call or a pending approval.
  function isSurplus({ record, writtenAt }: Slot, size: number): boolean {
    if (record.state === "waiting") return Date.now() - writtenAt > WAITING_RETENTION;
    return record.state !== "running" && size > capacity;
  }

  function at(key: string, revision: string): Slot | undefined {
    const slot = slots.get(key);
    return slot?.record.revision === revision ? slot : undefined;
  }

  function read({ record, writtenAt }: Slot): StoredRecord {
    return { ...record, lapsed: record.state === "running" && Date.now() - writtenAt > lease };
  }

  return {
    durable: false,
    lease,
    async get(key) {
      const slot = slots.get(key);
      return slot && read(slot);
    },
    async put(record, expected) {
      const slot = slots.get(record.key);
      if (slot?.record.revision !== expected) return false;
      if (slot) unlink(slot);
      add(record, slot?.log);
      return true;
    },
    async renew(key, revision) {
      const slot = at(key, revision);
      if (slot?.record.state !== "running") return false;
      slot.writtenAt = Date.now();
      return true;
    },
    async remove(key, revision) {
      const slot = at(key, revision);
      if (slot) drop(slot);
      return slot !== undefined;
    },
    async list(state) {
      const records = [];
      for (let slot = queues[state].oldest; slot; slot = slot.newer) records.push(read(slot));
      return records;
    },
    async append(key, revision, entry) {
      const slot = at(key, revision);
      if (slot) (slot.log ??= []).push(entry);
      return slot !== undefined;
    },
    async log(key) {
      return [...(slots.get(key)?.log ?? [])];
    },
  };
}
