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
};

export type StoredRecord = StoreRecord & {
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
}
