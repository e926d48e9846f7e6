import type { Journal, Step } from "../journal/journal.js";
import type { Pause } from "../protocol/pause.js";
import { nextTurn } from "../protocol/waiting.js";
import type { Outcome } from "./outcome.js";

/** How long a logged result may go unasked for, while others wait behind it, before their order is given up. */
const ORDER_GRACE = 250;
/** How long after that a new write is held, with nothing running, before the parent is taken to be on another path. */
const WRITE_GRACE = 2000;

/** Why a parent's function may not go on. */
export type Halt =
  | { kind: "paused"; pauses: Pause[] }
  | { kind: "stopped"; outcome: Outcome }
  /** It asked for the write `asked`, and not for `expected`, which an earlier entry made or paused on. */
  | { kind: "diverged"; asked: string; expected: string };

/** Thrown to a step that the halt of its parent leaves without a result. */
export class Halted extends Error {}

type Waiter = { readonly resolve: () => void; readonly reject: (halted: Halted) => void };
type HeldWrite = Waiter & { readonly name: string; readonly behind: () => Step | undefined };

/**
 * Decides when one attempt of a parent sees each of its nested calls end, so that an attempt which follows a pause or a
 * crash takes the same path as the first.
 *
 * - Results are handed out one a turn of the event loop: the logged ones first, in their order, then the new ones.
 * - A new write is held until the writes of earlier entries have been asked for again.
 * - A step that pauses stays unsettled. When nothing else runs, the parent is halted.
 */
export class Turns {
  #halt: Halt | undefined;
  /** The paths of the logged results that have not been handed out, last first. */
  #order: string[];
  readonly #ordered: ReadonlySet<string>;
  readonly #logged = new Map<string, Waiter>();
  readonly #ready = new Set<Waiter>();
  readonly #held = new Set<HeldWrite>();
  readonly #paused: { waiter: Waiter; pauses: Pause[]; rank: number }[] = [];
  /** The writes of earlier entries, and the steps that they paused on, that have not been asked for again. */
  readonly #unaskedWrites: Map<string, Step>;
  readonly #unaskedPauses: Set<string>;
  readonly #pausedFor: ReadonlySet<string>;
  readonly #ranks = new Map<string, number>();
  readonly #occurrences = new Map<string, number>();
  #hasPausedResult = false;
  #running = 0;
  #isBusy = false;
  #isScheduled = false;
  #grace: ReturnType<typeof setTimeout> | undefined;
  #hasGivenUpOrder = false;

  /** With `isStrict`, as under `steps`, a parent must ask for all of its earlier writes before any new one. */
  constructor(
    journal: Journal | undefined,
    parent: string,
    private readonly isStrict: boolean,
  ) {
    const past = journal?.stepsOf(parent) ?? [];
    const writes = past.filter(({ isWrite, ending }) => isWrite && ending?.wrote !== "no");
    this.#order = journal?.orderOf(parent).toReversed() ?? [];
    this.#ordered = new Set(this.#order);
    this.#unaskedWrites = new Map(writes.map((step) => [step.path, step]));
    this.#pausedFor = new Set(past.filter((step) => journal?.isWaiting(step)).map(({ path }) => path));
    this.#unaskedPauses = new Set(this.#pausedFor);
  }

  get halt(): Halt | undefined {
    return this.#halt;
  }

  /** Counts from 1 how often the parent has asked for this. */
  count(what: string): number {
    const count = (this.#occurrences.get(what) ?? 0) + 1;
    this.#occurrences.set(what, count);
    return count;
  }

  /** Resolves when the parent may see a result that an earlier entry logged. */
  replay(path: string): Promise<void> {
    this.#noteAsked(path);
    const isOrdered = this.#ordered.has(path);
    return this.#wait((waiter) =>
      isOrdered && !this.#hasGivenUpOrder ? this.#logged.set(path, waiter) : this.#ready.add(waiter),
    );
  }

  /** Runs a step that has no logged result, and resolves when the parent may see its outcome. `work` must not reject. */
  async run(path: string, newWrite: string | undefined, work: () => Promise<Outcome>): Promise<Outcome> {
    this.#noteAsked(path);
    const behind = newWrite === undefined ? undefined : this.#guardFor(newWrite);
    if (behind?.()) await this.#wait((waiter) => this.#held.add({ ...waiter, name: newWrite as string, behind }));
    if (this.#halt) throw new Halted();

    this.#running++;
    const outcome = await work();
    this.#running--;
    const { result } = outcome;
    const rank = this.#ranks.get(path) as number;
    if (outcome.kind === "stopped") this.stop({ kind: "stopped", outcome });
    await this.#wait((waiter) =>
      result.status === "pending"
        ? this.#paused.push({ waiter, pauses: result.pauses, rank })
        : this.#ready.add(waiter),
    );
    this.#hasPausedResult ||= this.#pausedFor.has(path);
    return outcome;
  }

  /** Takes no turn while the parent computes in another thread, since it may yet ask for more. */
  async whileBusy<T>(work: () => Promise<T>): Promise<T> {
    this.#isBusy = true;
    this.#endGrace();
    try {
      return await work();
    } finally {
      this.#isBusy = false;
      this.#schedule();
    }
  }

  /** Halts the parent. Whatever it waits for is rejected, so that `finally` runs and `catch` can start nothing. */
  stop(halt: Halt): void {
    this.#halt ??= halt;
    clearTimeout(this.#grace);
    const paused = this.#paused.splice(0).map(({ waiter }) => waiter);
    for (const { reject } of [...paused, ...this.#held, ...this.#logged.values(), ...this.#ready]) reject(new Halted());
    for (const waiters of [this.#held, this.#logged, this.#ready]) waiters.clear();
  }

  /** The function has ended. A step that paused or was held still decides how its call ends. */
  end(): Halt | undefined {
    const halt = this.#halt ?? this.#divergence() ?? this.#pause();
    if (halt) this.stop(halt);
    else this.#giveUpOrder();
    return halt;
  }

  #noteAsked(path: string): void {
    this.#ranks.set(path, this.#ranks.size);
    this.#unaskedWrites.delete(path);
    this.#unaskedPauses.delete(path);
    // The parent is not stuck after all.
    this.#endGrace();
    this.#schedule();
  }

  #endGrace(): void {
    clearTimeout(this.#grace);
    this.#grace = undefined;
  }

  /**
   * Gives the test for the earlier write that a new one must wait for. A parent without steps may look at its own data
   * and skip what is done, so it is held only to the same tool, and only until it has the result that it paused for.
   */
  #guardFor(name: string): (() => Step | undefined) | undefined {
    const isPastPause = this.#pausedFor.size === 0 || (this.#hasPausedResult && this.#unaskedPauses.size === 0);
    if (!this.isStrict && isPastPause) return undefined;
    return () => {
      for (const step of this.#unaskedWrites.values()) if (this.isStrict || step.name === name) return step;
      return undefined;
    };
  }

  #wait(enlist: (waiter: Waiter) => unknown): Promise<void> {
    if (this.#halt) return Promise.reject(new Halted());
    this.#schedule();
    return new Promise((resolve, reject) => enlist({ resolve, reject }));
  }

  #schedule(): void {
    if (this.#isScheduled) return;
    this.#isScheduled = true;
    nextTurn(() => {
      this.#isScheduled = false;
      if (!this.#halt && !this.#isBusy) this.#takeTurn();
    });
  }

  #takeTurn(): void {
    const waiter = this.#nextWaiter();
    if (waiter) {
      waiter.resolve();
      return this.#schedule();
    }
    const isBehindOrder = this.#order.length > 0 && this.#logged.size + this.#ready.size > 0;
    if (this.#running > 0 && !isBehindOrder) return;
    const isWaiting = isBehindOrder || this.#held.size > 0 || this.#paused.length > 0;
    // The parent may be busy with work of its own, and yet ask for what it asked for before.
    const isMoreExpected = this.#order.length > 0 || this.#unaskedPauses.size > 0 || this.#held.size > 0;
    if (!isWaiting) return;
    if (isMoreExpected && !this.#hasGivenUpOrder) this.#grace ??= setTimeout(() => this.#giveUpOrder(), ORDER_GRACE);
    else if (this.#held.size > 0) this.#grace ??= setTimeout(() => this.stop(this.#divergence() as Halt), WRITE_GRACE);
    else this.stop(this.#pause() as Halt);
  }

  #nextWaiter(): Waiter | undefined {
    const due = this.#order.at(-1);
    const logged = due === undefined ? undefined : this.#logged.get(due);
    if (logged) {
      this.#logged.delete(this.#order.pop() as string);
      return logged;
    }
    for (const write of this.#held) if (!write.behind() && this.#held.delete(write)) return write;
    if (due !== undefined) return undefined;
    for (const waiter of this.#ready) if (this.#ready.delete(waiter)) return waiter;
    return undefined;
  }

  #giveUpOrder(): void {
    this.#endGrace();
    this.#hasGivenUpOrder = true;
    const waiters = [...this.#order.toReversed().flatMap((path) => this.#logged.get(path) ?? []), ...this.#ready];
    this.#order = [];
    this.#logged.clear();
    this.#ready.clear();
    for (const waiter of waiters) this.#ready.add(waiter);
    if (waiters.length + this.#held.size + this.#paused.length > 0) this.#schedule();
  }

  #divergence(): Halt | undefined {
    for (const { name, behind } of this.#held) {
      const expected = behind();
      if (expected) return { kind: "diverged", asked: name, expected: expected.name };
    }
    return undefined;
  }

  #pause(): Halt | undefined {
    const pauses = this.#paused.toSorted((a, b) => a.rank - b.rank).flatMap((step) => step.pauses);
    return pauses.length > 0 ? { kind: "paused", pauses } : undefined;
  }
}
