import { type Stop, whenStopped } from "./waiting.js";

type Waiter = { admit: (() => void) | undefined; next: Waiter | undefined };

/** Lets a number of holders in at once, and the rest in order of arrival. */
export class Semaphore {
  #holders = 0;
  #first: Waiter | undefined;
  #last: Waiter | undefined;

  constructor(readonly capacity: number) {}

  get isFull(): boolean {
    return this.#holders >= this.capacity;
  }

  get isIdle(): boolean {
    return this.#holders === 0;
  }

  /** Takes a place at once and returns nothing, or returns the wait for one, which rejects with a `Stop`. */
  acquire(signals: readonly AbortSignal[], timeout: number, awaited?: string): Promise<void> | undefined {
    if (this.isFull) return this.#queue(signals, timeout, awaited);
    this.#holders++;
    return undefined;
  }

  #queue(signals: readonly AbortSignal[], timeout: number, awaited?: string): Promise<void> {
    return new Promise((resolve, reject) => {
      const waiter: Waiter = {
        admit() {
          disarm();
          resolve();
        },
        next: undefined,
      };
      const giveUp = (why: Stop): void => {
        waiter.admit = undefined;
        reject(why);
      };
      const disarm = whenStopped(signals, timeout, giveUp, awaited);
      if (this.#last) this.#last.next = waiter;
      else this.#first = waiter;
      this.#last = waiter;
    });
  }

  release(): void {
    for (let waiter = this.#first; waiter; waiter = this.#first) {
      this.#first = waiter.next;
      if (!this.#first) this.#last = undefined;
      if (waiter.admit) return waiter.admit();
    }
    this.#holders--;
  }
}
