import { Semaphore, type Ticket } from "./semaphore.js";

// One table for the process: a key names something in the world, whichever tool or toolbox touches it.
const locks = new Map<string, Semaphore>();

/** A lock, or a place in the line for one. It is given up when its last user lets go. */
export class Hold {
  /** Absent if nobody was ahead. */
  readonly admitted: Ticket["admitted"];
  readonly #leave: () => void;
  #users = 1;

  /** `key` is what the tool's `lock` gave, and `name` the lock that stands for it where this call is. */
  constructor(
    readonly key: string,
    name: string,
  ) {
    const lock = locks.get(name) ?? new Semaphore(1);
    locks.set(name, lock);
    const { admitted, leave } = lock.take();
    this.admitted = admitted;
    this.#leave = () => {
      leave();
      if (lock.isIdle) locks.delete(name);
    };
  }

  get isLive(): boolean {
    return this.#users > 0;
  }

  retain(): void {
    this.#users++;
  }

  release(): void {
    if (--this.#users === 0) this.#leave();
  }
}

/**
 * A call's place in the line for a lock. It is taken on arrival, since a store may answer in any order. It is not kept
 * through slow work such as an approval, which would hold up every call behind it.
 */
export class Place {
  readonly hold: Hold;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #isKept = true;

  constructor(key: string, line: string) {
    this.hold = new Hold(key, `line ${line} for ${key}`);
  }

  /** Gives the place up at the end of this turn of the event loop, unless `use` comes first. */
  keepForThisTurn(): void {
    this.#timer ??= setTimeout(() => this.leave(), 0);
  }

  /** Hands the place to a call that has reached the lock, if it is still kept and is for this key. */
  use(key: string): Hold | undefined {
    const isUsable = this.#isKept && this.hold.key === key;
    if (isUsable) this.hold.retain();
    this.leave();
    return isUsable ? this.hold : undefined;
  }

  leave(): void {
    clearTimeout(this.#timer);
    if (this.#isKept) this.hold.release();
    this.#isKept = false;
  }
}
