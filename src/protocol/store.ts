/**
 * - `running`: held under a lease, which every write and `renew` starts again.
 * - `waiting`: paused for a decision or a resume.
 * - `unknown`: a write whose outcome nobody knows.
 * - `finished`: kept for replay.
 */
export type RecordState = "running" | "waiting" | "unknown" | "finished";

export type StoreRecord = {
  /** Printable ASCII, at most 128 characters. */
  readonly key: string;
  /** Names this write of the record. No two writes share one. */
  readonly revision: string;
  readonly state: RecordState;
  /** JSON text that the store keeps as it is and never reads. */
  readonly data: string;
  /** Given only to a store that has `find`. They replace the labels of the record's last write. */
  readonly labels?: RecordLabels;
};

/** What `find` searches by. The store compares these, and need not know what they mean. Times are in milliseconds since the epoch. */
export type RecordLabels = {
  /** Whose record it is. */
  readonly owner?: string;
  /** The list that it is on, such as that of the pauses. */
  readonly list?: string;
  /** Its place in every answer of `find`: a whole number, with ties in the order of the keys. */
  readonly position: number;
  /** When it next needs attention. */
  readonly dueAt?: number;
  /** The store's retention counts from this time, if it is later than the write. */
  readonly keepUntil?: number;
};

/** Matches the labelled records that meet every condition given. */
export type RecordQuery = {
  readonly owner?: string;
  readonly list?: string;
  /** `dueAt` is this time or earlier. */
  readonly dueBy?: number;
  /** `dueAt` is later than this time. */
  readonly dueAfter?: number;
  /** The last record of the page before. */
  readonly after?: { readonly position: number; readonly key: string };
  readonly limit: number;
};

export type StoredRecord = Omit<StoreRecord, "labels"> & {
  /** The record is `running` and its lease has run out, by the store's own clock. */
  readonly lapsed: boolean;
};

/**
 * Where keys, approvals and runs are kept: records that change only by compare-and-set, each with an append-only log.
 * Each method is atomic, and a durable store has committed before it resolves. `toolhaft/testing` has a suite that checks one.
 */
export interface Store {
  /** Whether records outlive this process and other processes can see them. */
  readonly durable: boolean;
  /** Milliseconds that a `running` record is held after a write or a renewal. */
  readonly lease: number;
  get(key: string): Promise<StoredRecord | undefined>;
  /** Writes the record if the stored revision is `expected`, or if there is none and none is expected. Its log is kept. */
  put(record: StoreRecord, expected: string | undefined): Promise<boolean>;
  /** Starts the lease again if the record is `running` at this revision, even if it had lapsed. */
  renew(key: string, revision: string): Promise<boolean>;
  /** Deletes the record and its log if it is at this revision. */
  remove(key: string, revision: string): Promise<boolean>;
  /** Every record in this state, in any order. */
  list(state: Exclude<RecordState, "finished">): Promise<StoredRecord[]>;
  /** Adds to the record's log if it is at this revision. */
  append(key: string, revision: string, entry: string): Promise<boolean>;
  /** The record's log, oldest first; empty if there is no record. */
  log(key: string): Promise<string[]>;
  /** The last `count` entries of the log, oldest first. Without it, every turn of a thread reads the whole thread. */
  tail?(key: string, count: number): Promise<string[]>;
  /**
   * The first `limit` records that match, by position and then by key. A store that has this must also honour
   * `keepUntil`. Without it, listings read every waiting record, and no pause can be longer than 7 days.
   */
  find?(query: RecordQuery): Promise<StoredRecord[]>;
  /** Like `put` over an existing record, but deletes its log in the same commit. `forget` needs this and `find`. */
  erase?(record: StoreRecord, expected: string): Promise<boolean>;
}
