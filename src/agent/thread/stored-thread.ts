// A thread in the store: one record, whose log holds every turn. Whoever runs a turn holds the record's lease.
import { type Patience, PATIENT, RecordHandle } from "../../journal/handle.js";
import { deriveKey, threadKeyOf } from "../../journal/keys.js";
import type { ThreadNote, ThreadRecord } from "../../journal/records.js";
import type { Store } from "../../protocol/store.js";
import { ignore, sleep } from "../../protocol/waiting.js";
import { decodeEntry, type RunEntry, type TurnEntry } from "../entries.js";
import { type Checkpoint, ThreadHistory } from "./history.js";

/** Which thread, and where it is kept. */
export type Address = Pick<ThreadRecord, "actor" | "agent" | "threadId"> & { readonly store: Store };

/** `from` is the first message that the next turn is likely to need, and `count` how many there are from there on. */
type StoredCheckpoint = Checkpoint & { from: number; count: number };

/** How a turn leaves its thread. */
export type Rest = Pick<ThreadRecord, "status" | "failures" | "wasRefused" | "dueAt" | "keepUntil"> & {
  isWaiting: boolean;
  from: number;
};

const LOOK_FOR_STOP_EVERY = 500;
const FEWEST_ENTRIES = 16;

/** The turns that this process runs, by their stop note's key, so that a stop from here takes no time. */
const running = new Map<string, () => void>();

export class StoredThread extends RecordHandle<ThreadRecord> {
  constructor(
    readonly address: Address,
    patience: Patience = PATIENT,
  ) {
    super(address.store, threadKeyOf(address.actor, address.agent, address.threadId), patience);
  }

  /** Whether it was there when it was last read. A store clears a record some time after its `keepUntil`. */
  get exists(): boolean {
    return this.seen !== undefined && (this.seen.state === "running" || this.seen.record.keepUntil > Date.now());
  }

  async entries(): Promise<RunEntry[]> {
    return (await this.log()).map(decodeEntry);
  }

  /** The log from the start of the latest turn that `isWanted` accepts, or all of it. It reads little more than that. */
  async entriesFrom(isWanted: (turn: TurnEntry) => boolean, guess = FEWEST_ENTRIES): Promise<RunEntry[]> {
    for (let count = guess; ; count *= 4) {
      const entries = (await this.tail(count)).map(decodeEntry);
      const start = entries.findLastIndex((entry) => entry.type === "turn" && isWanted(entry));
      if (start >= 0) return entries.slice(start);
      if (entries.length !== count) return entries;
    }
  }

  /** The thread with the messages that its next turn needs, or with those from message `first` on. */
  async history(first?: number): Promise<ThreadHistory> {
    const checkpoint = this.seen?.record.checkpoint as StoredCheckpoint | undefined;
    const from = Math.min(first ?? checkpoint?.from ?? 0, checkpoint?.index ?? 0);
    if (!checkpoint || from === 0) return new ThreadHistory(await this.entries(), checkpoint);
    const guess = checkpoint.count + checkpoint.from - from + FEWEST_ENTRIES;
    return new ThreadHistory(await this.entriesFrom(({ index }) => index <= from, guess), checkpoint);
  }

  /** Reads the record once no turn runs, and removes it if it has been idle for too long. */
  async readWhenFree(): Promise<void> {
    do {
      await this.read();
      await this.untilFree(Infinity, "another turn of the thread");
    } while (this.seen && !this.exists && !(await this.write(undefined)));
  }

  /** Gives `false` if another got there first. */
  take(keepFor: number): Promise<boolean> {
    const { actor, agent, threadId } = this.address;
    const now = Date.now();
    const { createdAt = now, checkpoint, failures, wasRefused, keepUntil = 0 } = this.seen?.record ?? {};
    const times = { createdAt, updatedAt: now, keepUntil: Math.max(keepUntil, now + keepFor) };
    const kept = { checkpoint, failures, wasRefused };
    return this.write({ state: "running", record: { kind: "thread", actor, agent, threadId, ...times, ...kept } });
  }

  async release({ checkpoint, length }: ThreadHistory, { isWaiting, from, ...rest }: Rest): Promise<void> {
    const stored = checkpoint && { ...checkpoint, from, count: length - from };
    const record = { ...(this.seen?.record as ThreadRecord), ...rest, checkpoint: stored, updatedAt: Date.now() };
    // A store without `find` lists only waiting records, and promises to keep no others.
    await this.write({ state: isWaiting || !this.store.find ? "waiting" : "finished", record });
  }

  /** Notes that a key is being sent. A key that has no note is new, which spares a search of the whole log. */
  async noteSend(key: string): Promise<void> {
    await this.#leave(this.#note("sent", key));
  }

  /** The log from the turn that was sent under this key, if there was one. */
  async entriesSentWith(key: string): Promise<RunEntry[] | undefined> {
    if (!(await this.#note("sent", key).read())) return undefined;
    const entries = await this.entriesFrom((turn) => turn.key === key);
    return (entries[0] as TurnEntry | undefined)?.key === key ? entries : undefined;
  }

  /** Aborts `turn` when somebody calls `stop`. Call the returned function at the end of the turn. */
  watchForStop(turn: AbortController): () => void {
    const note = this.#stopNote();
    const look = async (): Promise<void> => {
      if (await note.read()) turn.abort();
    };
    const timer = setInterval(() => void look().catch(ignore), LOOK_FOR_STOP_EVERY);
    // Through a promise, because on Workers only the request that made a controller may abort it.
    void new Promise<void>((stop) => running.set(note.key, stop)).then(() => turn.abort());
    return () => {
      clearInterval(timer);
      running.delete(note.key);
    };
  }

  /** Tells whichever process holds the lease to stop its turn, and waits until it has. Gives whether a turn was running. */
  async stop(): Promise<boolean> {
    const found = await this.read();
    if (found?.state !== "running") return false;
    const note = this.#stopNote();
    const local = running.get(note.key);
    if (local) local();
    else await this.#leave(note);
    for (let looks = 0; this.seen?.revision === found.revision; looks++) {
      // Its process has died, and `resumeReady` must not take up a turn that the user has stopped.
      if (this.seen.lapsed) await this.write({ state: "waiting", record: { ...found.record, status: "aborted" } });
      await sleep(Math.min(2 ** looks, 250), []);
      await this.read();
    }
    if (note.seen) await note.write(undefined);
    return true;
  }

  /** A stop is for one holder of the lease, so it cannot hit the turn after. */
  #stopNote(): RecordHandle<ThreadNote> {
    return this.#note("stop", this.seen?.revision ?? "");
  }

  #note(purpose: string, subject: string): RecordHandle<ThreadNote> {
    return new RecordHandle(this.store, deriveKey(purpose, this.key, subject), this.patience);
  }

  #leave(note: RecordHandle<ThreadNote>): Promise<boolean> {
    return note.write({ state: "finished", record: { kind: "thread note", actor: this.address.actor } });
  }
}
