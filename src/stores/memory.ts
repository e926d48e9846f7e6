import { matching } from "../journal/listing.js";
import { warnOfUnknownOptions } from "../protocol/check-options.js";
import { SetupError } from "../protocol/errors.js";
import type { RecordState, Store, StoredRecord, StoreRecord } from "../protocol/store.js";

export type MemoryStoreOptions = {
  /** How many finished records to keep, and also how many unknown outcomes. The default is 10,000. */
  capacity?: number;
  /**
   * How much memory finished records may take, at two bytes a character. The default is 128 MiB. Past it the oldest
   * large records go first, so that a few big results cannot push out thousands of keys.
   */
  maxBytes?: number;
  /** Milliseconds that a running call is trusted. The default is for ever, since both are in one process. */
  lease?: number;
};

const WAITING_RETENTION = 7 * 24 * 60 * 60 * 1000;

/** Each is a link in the list of its state, oldest first, so that dropping the oldest takes constant time. */
type Slot = {
  record: StoreRecord;
  writtenAt: number;
  log: string[] | undefined;
  logBytes: number;
  older?: Slot;
  newer?: Slot;
};
type Queue = { oldest?: Slot; newest?: Slot; size: number };

/** The default store. Make one yourself to share it between toolboxes, or to change its capacity. */
export function memoryStore(options: MemoryStoreOptions = {}): Store {
  const { capacity = 10_000, maxBytes = 128 * 2 ** 20, lease = Infinity } = options;
  const settings = { capacity, maxBytes, lease };
  warnOfUnknownOptions("memoryStore()", options, Object.keys(settings));
  for (const [option, value] of Object.entries(settings)) {
    // A store that keeps nothing would let every repeat run.
    if (!(value >= 1)) throw new SetupError(`The "${option}" of memoryStore() must be 1 or more.`);
  }
  const slots = new Map<string, Slot>();
  const queues: Record<RecordState | "kept", Queue> = {
    kept: { size: 0 },
    running: { size: 0 },
    waiting: { size: 0 },
    unknown: { size: 0 },
    finished: { size: 0 },
  };

  /** The finished records that take more than an even share of `maxBytes`, oldest first. */
  const large = new Set<Slot>();
  let finishedBytes = 0;

  function unlink(slot: Slot): void {
    const { record, older, newer } = slot;
    if (queueOf(record) === "finished") finishedBytes -= bytesOf(slot);
    large.delete(slot);
    const queue = queues[queueOf(record)];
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

  function link(record: StoreRecord, earlier: Slot | undefined): Slot {
    if (earlier) unlink(earlier);
    const queue = queues[queueOf(record)];
    const { log, logBytes = 0 } = earlier ?? {};
    const slot: Slot = { record, log, logBytes, writtenAt: Date.now(), older: queue.newest, newer: undefined };
    if (queue.newest) queue.newest.newer = slot;
    else queue.oldest = slot;
    queue.newest = slot;
    queue.size++;
    slots.set(record.key, slot);
    if (queueOf(record) === "finished") finishedBytes += bytesOf(slot);
    if (queueOf(record) === "finished" && bytesOf(slot) > maxBytes / Math.min(capacity, 10_000)) large.add(slot);
    return slot;
  }

  // Traffic must never push out a running call or a pause, nor a record the moment that it is written.
  function makeRoom(added: Slot): void {
    const queue = queues[queueOf(added.record)];
    if (queue === queues.waiting || queue === queues.kept) return clearWaiting(queue);
    if (added.record.state === "running") return;
    while (queue.size > capacity) drop(queue.oldest as Slot);
    while (finishedBytes > maxBytes) {
      const [oldestLarge] = large;
      const surplus = oldestLarge ?? queues.finished.oldest;
      if (!surplus || surplus === added) return;
      drop(surplus);
    }
  }

  function clearWaiting(queue: Queue): void {
    const limit = Date.now() - WAITING_RETENTION;
    for (let slot = queue.oldest; slot && slot.writtenAt < limit; slot = queue.oldest) {
      // One that must be kept longer goes to the back of the queue, to be looked at again in a week.
      if ((slot.record.labels?.keepUntil ?? 0) >= limit) link(slot.record, slot);
      else drop(slot);
    }
  }

  function at(key: string, revision: string): Slot | undefined {
    const slot = slots.get(key);
    return slot?.record.revision === revision ? slot : undefined;
  }

  function read({ record: { key, revision, state, data }, writtenAt }: Slot): StoredRecord {
    return { key, revision, state, data, lapsed: state === "running" && Date.now() - writtenAt > lease };
  }

  function* slotsIn(state: RecordState): Generator<Slot> {
    for (let slot = queues[state].oldest; slot; slot = slot.newer) yield slot;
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
      makeRoom(link(record, slot));
      return true;
    },
    async erase(record, expected) {
      const slot = at(record.key, expected);
      if (!slot) return false;
      drop(slot);
      makeRoom(link(record, undefined));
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
    list: async (state) => Array.from(slotsIn(state), read),
    async find(query) {
      const records = Array.from(slots.values(), ({ record }) => record);
      return matching(records, query)
        .slice(0, query.limit)
        .map(({ key }) => read(slots.get(key) as Slot));
    },
    async append(key, revision, entry) {
      const slot = at(key, revision);
      if (!slot) return false;
      (slot.log ??= []).push(entry);
      slot.logBytes += 2 * entry.length;
      if (queueOf(slot.record) === "finished") finishedBytes += 2 * entry.length;
      return true;
    },
    async log(key) {
      return [...(slots.get(key)?.log ?? [])];
    },
    tail: async (key, count) => slots.get(key)?.log?.slice(-count) ?? [],
  };
}

/** A finished record that must be kept until a date, as an idle thread must, is cleared by time and not by traffic. */
function queueOf({ state, labels }: StoreRecord): RecordState | "kept" {
  return state === "finished" && labels?.keepUntil !== undefined ? "kept" : state;
}

function bytesOf({ record, logBytes }: Slot): number {
  return 2 * record.data.length + logBytes;
}
