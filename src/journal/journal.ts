import type { ToolResult } from "../protocol/result.js";
import { ignore } from "../protocol/waiting.js";
import type { RecordHandle } from "./handle.js";
import type { CallRecord, StoredPause } from "./records.js";
import type { StoredResult } from "./stored-result.js";

/** Whether a call changed anything, itself or through the calls below it. */
export type Wrote = "no" | "yes" | "unknown";

export type Writes = {
  completed: string[];
  /** A lost write has an unknown outcome. The others failed, in a service that does not say what it had changed. */
  doubtful: { name: string; path: string; isLost: boolean }[];
};

/** Says which nested call or step an entry is about. `parent` is the path of the call that made it. */
export type Place = { path: string; parent: string; name: string };

/** `isStep` says that its parent has steps. */
type Write = { hasNoRecord?: true; isStep?: true };

export type JournalEntry =
  /** A write is about to start. Without a record of its own, nothing but this entry can keep it from starting twice. */
  | (Place & { type: "write" } & Write)
  /** A pause is about to be stored in the step's own record. */
  | (Place & { type: "pause"; isWrite: boolean })
  /** The parent is about to see this result. `note` is for the model, and `at` sets the clock of a script. */
  | (Place & { type: "result"; at: number; result: StoredResult; wrote: Wrote; isFinal: boolean; note?: string })
  /** A parent's input with its defaults filled in. `id` stands for its path and the input that it was given. */
  | { type: "defaults"; id: string; input: unknown }
  /** The parent failed. If it is entered again, the failures that are not final are tried again. */
  | { type: "failure"; parent: string }
  /** A script failed beside a lost write. Once that is settled it is entered again, and all else must be as it was. */
  | { type: "blocked"; parent: string };

type ResultEntry = Extract<JournalEntry, { type: "result" }>;

/** All that the journal knows of one nested call or step. */
export type Step = Place & {
  write?: Write;
  hasPaused?: true;
  /** It is a write that started or paused. */
  isWrite?: boolean;
  ending?: ResultEntry;
  /** It had a result that has been forgotten, and has not paused since. */
  hasEnded?: boolean;
  /** The result as this process had it, with its class instances, for a parent that is retried. */
  live?: ToolResult;
};

/**
 * What has happened below one outermost call, so that a parent which is entered again sees the same past.
 * It is kept in memory until `keepIn` gives it a record, whose log it then is.
 */
export class Journal {
  readonly #steps = new Map<string, Step>();
  readonly #children = new Map<string, Step[]>();
  /** By parent, the paths of the results that it saw, in order, since it last failed. */
  readonly #orders = new Map<string, string[]>();
  readonly #defaults = new Map<string, unknown>();
  readonly #unstored: JournalEntry[] = [];
  #home: Promise<RecordHandle<CallRecord>> | undefined;
  /** The record of an entry that kept no journal, as format 1 did not. Its nested calls have records of their own. */
  #withoutJournal: CallRecord | undefined;

  /** Takes over what earlier entries left under the record that `handle` has just read. */
  async load(handle: RecordHandle<CallRecord>): Promise<void> {
    const record = handle.seen?.record;
    if (!record?.isMidway || record.approvals?.some(({ path }) => path !== "")) this.#withoutJournal = record;
    if (!record?.isMidway) return;
    const log = await handle.log();
    for (const known of [this.#steps, this.#children, this.#orders, this.#defaults]) known.clear();
    for (const text of log) this.#apply(JSON.parse(text) as JournalEntry);
  }

  get isStored(): boolean {
    return this.#home !== undefined;
  }

  /** Whether an earlier entry may have made nested calls that this journal does not list. */
  get mayLackSteps(): boolean {
    return this.#withoutJournal !== undefined;
  }

  /** Stores the journal from now on. `claim` is called once, and must give a record that is held and midway. */
  async keepIn(claim: () => Promise<RecordHandle<CallRecord>>): Promise<void> {
    this.#home ??= claim();
    await Promise.all([this.#home, ...this.#unstored.splice(0).map((entry) => this.#store(entry))]);
  }

  /** Stops storing, so that the record can be moved on. A nested call that nobody awaited may still end later. */
  async close(): Promise<void> {
    const home = this.#home;
    this.#home = undefined;
    await home?.catch(ignore);
  }

  async add(entry: JournalEntry, live?: ToolResult): Promise<void> {
    const step = this.#apply(entry);
    if (step && live) step.live = live;
    if (this.#home) await this.#store(entry);
    else this.#unstored.push(entry);
  }

  step(path: string): Step | undefined {
    return this.#steps.get(path);
  }

  allSteps(): Step[] {
    return [...this.#steps.values()];
  }

  stepsOf(parent: string): readonly Step[] {
    return this.#children.get(parent) ?? [];
  }

  orderOf(parent: string): readonly string[] {
    return this.#orders.get(parent) ?? [];
  }

  defaultsOf(id: string): unknown {
    return this.#defaults.get(id);
  }

  /** A result that a format 1 record holds. */
  inheritedResult(path: string): StoredResult | undefined {
    return this.#withoutJournal?.pause?.siblings[path];
  }

  /** The approvals of a nested call that a format 1 record holds. */
  inheritedPauses(path: string): StoredPause[] | undefined {
    const pauses = this.#withoutJournal?.approvals?.filter((pause) => pause.path === path);
    return pauses?.length ? pauses.map((pause) => ({ ...pause, path: "", isPassed: undefined })) : undefined;
  }

  /** The steps below a call, at any depth, that have no result, nor has any call between them and it. */
  unfinishedBelow(parent: string): Step[] {
    return this.stepsOf(parent).flatMap((step) => (step.ending ? [] : [step, ...this.unfinishedBelow(step.path)]));
  }

  /** Whether the step, or one below it, paused and has no result yet. */
  isWaiting(step: Step): boolean {
    if (step.ending) return false;
    return (
      (step.hasPaused === true && !step.hasEnded) || this.stepsOf(step.path).some((below) => this.isWaiting(below))
    );
  }

  /** The writes below a call that finished, and those that may have happened. */
  writesBelow(parent: string): Writes {
    const writes: Writes = { completed: [], doubtful: [] };
    const visit = (step: Step): void => {
      const { ending, name, path, write } = step;
      // A call that failed midway is known by the writes below it, and by its own name only if it is in doubt itself.
      const isWhole = ending?.result.status === "ok" || this.stepsOf(path).length === 0;
      if (!isWhole) this.stepsOf(path).forEach(visit);
      const error = ending?.result.status === "error" ? ending.result.error : undefined;
      const isLost = !ending || error?.code === "outcome_unknown";
      if (isWhole && ending?.wrote === "yes") writes.completed.push(...(error?.completed ?? [name]));
      else if (ending ? ending.wrote === "unknown" : write && isWhole) writes.doubtful.push({ name, path, isLost });
    };
    this.stepsOf(parent).forEach(visit);
    return writes;
  }

  wroteBelow(parent: string): Wrote {
    const { completed, doubtful } = this.writesBelow(parent);
    // Format 1 kept the results of nested calls without saying which were writes.
    const hasInherited = parent === "" && Object.keys(this.#withoutJournal?.pause?.siblings ?? {}).length > 0;
    return doubtful.length > 0 ? "unknown" : completed.length > 0 || hasInherited ? "yes" : "no";
  }

  async #store(entry: JournalEntry): Promise<void> {
    await (await this.#home)?.append(JSON.stringify(entry));
  }

  #apply(entry: JournalEntry): Step | undefined {
    if (entry.type === "defaults") return void this.#defaults.set(entry.id, entry.input);
    if (entry.type === "failure") return this.#forgetFailures(entry.parent);
    if (entry.type === "blocked") return this.#forgetLostWrites(entry.parent);
    const step = this.#steps.get(entry.path) ?? this.#addStep(entry);
    if (entry.type === "write") Object.assign(step, { write: entry, isWrite: true });
    else if (entry.type === "pause") Object.assign(step, { hasPaused: true, hasEnded: false, isWrite: entry.isWrite });
    else {
      step.ending = entry;
      listIn(this.#orders, entry.parent).push(entry.path);
    }
    return step;
  }

  #addStep({ path, parent, name }: Place): Step {
    const step: Step = { path, parent, name };
    this.#steps.set(path, step);
    listIn(this.#children, parent).push(step);
    return step;
  }

  #forgetFailures(parent: string): undefined {
    this.#orders.delete(parent);
    for (const step of this.stepsOf(parent)) forgetUnlessFinal(step);
  }

  #forgetLostWrites(parent: string): undefined {
    for (const step of this.stepsOf(parent)) if (step.ending?.wrote === "unknown") forgetUnlessFinal(step);
    const order = this.orderOf(parent).filter((path) => this.step(path)?.ending);
    this.#orders.set(parent, order);
  }
}

function forgetUnlessFinal(step: Step): void {
  if (!step.ending || step.ending.isFinal) return;
  if (step.ending.wrote === "no") step.write = step.isWrite = undefined;
  step.ending = step.live = undefined;
  step.hasEnded = true;
}

function listIn<Item>(lists: Map<string, Item[]>, key: string): Item[] {
  const list = lists.get(key) ?? [];
  lists.set(key, list);
  return list;
}
