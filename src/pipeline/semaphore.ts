/** A place in a semaphore's line. */
export type Ticket = {
  /** Absent if the ticket was let in at once. */
  readonly admitted: Promise<void> | undefined;
  /** Leaves the semaphore or its line. A second call does nothing. */
  readonly leave: () => void;
};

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

  take(): Ticket {
    let isIn = !this.isFull;
    const waiter: Waiter = { admit: undefined, next: undefined };
    const leave = (): void => {
      waiter.admit = undefined;
      if (isIn) this.#passOn();
      isIn = false;
    };
    if (isIn) {
      this.#holders++;
      return { admitted: undefined, leave };
    }
    if (this.#last) this.#last.next = waiter;
    else this.#first = waiter;
    this.#last = waiter;
    return { admitted: new Promise((resolve) => (waiter.admit = () => ((isIn = true), resolve()))), leave };
  }

  #passOn(): void {
    for (let waiter = this.#first; waiter; waiter = this.#first) {
      this.#first = waiter.next;
      if (!this.#first) this.#last = undefined;
      if (waiter.admit) return waiter.admit();
    }
    this.#holders--;
  }
}
