// Plays a random program through crashes, aborts, store faults, deploys, races and expiry, and counts its real effects.
import { setImmediate } from "node:timers/promises";
import { type Pause, SetupError, type Store, type StoredRecord, type ToolResult } from "toolhaft";
import { expect, onTestFinished } from "vitest";
import { intercept } from "../intercept.js";
import { callFor, type Deploy, deploy, grow, type Node, type Random, saysNothingRan, seeded } from "./program.js";

const DAY = 86_400_000;
/** Fewer days than would take a record past its week. */
const MOST_DAYS = 5;
const MOST_CALM_ROUNDS = 60;

/** "lost" is an operation that never reaches the store, and "unheard" one that commits but reports a failure. */
type Fault = { kind: "none" | "crash" | "abort" | "lost" | "unheard" | "down"; at: number };
type Process = ReturnType<typeof deploy> & { signal: AbortSignal };

/** Checks the history of each seed. Gives all that happened in any of them, to show that the draws reach it. */
export async function checkHistories(
  open: () => Store | Promise<Store>,
  count: number,
  firstSeed = 1,
): Promise<string[]> {
  const seen = new Set<string>();
  const realNow = Date.now;
  const clock = { skipped: 0 };
  Date.now = () => realNow() + clock.skipped;
  onTestFinished(() => void (Date.now = realNow));
  for (let seed = firstSeed; seed < firstSeed + count; seed++) {
    clock.skipped = 0;
    const history = new History(seeded(seed), await open(), clock, seen);
    await history.play().catch((error: unknown) => history.faults.push(String((error as Error).stack)));
    if (history.faults.length > 0)
      expect.fail(`Seed ${seed}: ${history.faults[0]}\n${history.story.slice(0, 60).join("\n")}`);
  }
  return [...seen].sort();
}

class History {
  readonly faults: string[] = [];
  readonly story: string[] = [];
  readonly #nodes: Node[] = [];
  readonly #roots: Node[];
  readonly #isRun: boolean;
  readonly #paid = new Set<Node>();
  /** The revisions that a living process wrote. Every other lease has lapsed. */
  readonly #leases = new Set<string>();
  #looks = 0;
  /** Counts up when the caller of a bare call is told that nothing ran, and asks again. */
  #key = 0;
  #isOver = false;
  #living = 0;
  #wasRaced = false;

  constructor(
    private readonly random: Random,
    private readonly store: Store,
    private readonly clock: { skipped: number },
    private readonly seen: Set<string>,
  ) {
    this.#isRun = random.pick(true, false);
    this.#roots = Array.from({ length: this.#isRun ? random.pick(1, 2) : 1 }, () => grow(random, this.#nodes, 2));
    this.story.push(JSON.stringify(this.#roots));
  }

  async play(): Promise<void> {
    const { random } = this;
    for (let moves = 2 + random.below(6); moves > 0; moves--) {
      const racers = Array.from({ length: random.pick(1, 1, 1, 2) }, () => {
        const kind = random.pick("none", "none", "crash", "crash", "abort", "lost", "unheard", "down");
        const version = random.pick<Deploy>(
          "first",
          "first",
          "first",
          "first",
          "first",
          "stricter schema",
          "tools removed",
          "middleware refuses",
        );
        return this.#inProcess(version, { kind, at: random.below(random.pick(4, 12, 30)) }, (process) =>
          this.#goOn(process, random.below(4) === 0),
        );
      });
      await Promise.all(racers);
      await this.#calmly((process) => this.#attend(process, false));
      if (random.below(8) === 0 && this.clock.skipped < MOST_DAYS * DAY) this.clock.skipped += DAY;
    }

    // With nothing more going wrong, the work must come to an end, and leave nobody to be asked.
    for (let round = 0; ; round++) {
      if (round === MOST_CALM_ROUNDS) return void this.faults.push("It never came to an end.");
      this.#isOver = false;
      const left = await this.#calmly(async (process) => {
        await this.#goOn(process, false);
        await this.#goOn(process, true);
        const waiting = [...(await process.box.pauses()), ...(await process.box.pauses({ state: "ready" }))];
        await this.#attend(process, true);
        return waiting;
      });
      if (this.#isOver && left?.length === 0) return;
    }
  }

  /** Repeats the run or the call under its key, or else resumes whatever is ready. */
  async #goOn({ box, desk, signal }: Process, isTimer: boolean): Promise<void> {
    const [root] = this.#roots as [Node];
    if (isTimer) {
      for (const run of await desk.resumeReady({ signal })) this.#note(`ready run ${run.status}`);
      for (const result of await box.resumeReady({ signal })) this.#note(`ready call ${codeOf(result)}`);
    } else if (this.#isRun) {
      const run = await desk.run("Go.", { id: "run", signal });
      this.#note(`run ${run.status}`);
      this.#isOver = run.status === "done";
    } else {
      const key = this.#key;
      const result = await box.execute({ id: "0", ...callFor(root) }, { key: `key ${key}`, signal });
      if (signal.reason === "dead") return;
      this.#note(`call ${codeOf(result)}`);
      this.#isOver = result.status !== "pending";
      this.#told(root, result);
      // A caller that still waits under this key, or races another, keeps to it.
      const isWaiting = (await this.store.list("waiting")).length + (await this.store.list("running")).length > 0;
      if (saysNothingRan(result) && !isWaiting && !this.#wasRaced && this.#key < 2) this.#key++;
    }
  }

  #told(node: Node, result: ToolResult): void {
    const hasPaid = (each: Node): boolean => this.#paid.has(each) || each.children.some(hasPaid);
    // A bare call's racer may pay under the same key between this result and this look. A model is told of final results.
    if (saysNothingRan(result) && hasPaid(node) && (this.#isRun || node.id > 0 || !this.#wasRaced)) {
      this.faults.push(`Node ${node.id} paid, and was reported as ${JSON.stringify(result)}.`);
    }
    if (result.status === "error" && result.error.completed) this.seen.add("completed");
  }

  /** Answers what waits, and settles what is in doubt by looking at what really happened. */
  async #attend({ box }: Process, isThorough: boolean): Promise<void> {
    const isAttended = (): boolean => isThorough || this.random.below(4) > 0;
    for (const pause of await box.pauses()) if (isAttended()) await this.#answer(box, pause);
    for (const { id, name, input } of await box.unknownOutcomes()) {
      if (!isAttended() || isThorough) continue;
      const node = this.#nodes[name.startsWith("step ") ? Number(name.slice(5)) : (input as { node: number }).node];
      const happened = node !== undefined && this.#paid.has(node);
      this.#note(`settled ${happened}`, name);
      await box.settle(id, { happened });
    }
  }

  async #answer(box: Process["box"], { id, kind, name, input }: Pause): Promise<void> {
    const choice =
      kind === "approval" ? this.random.pick("approved", "approved", "approved", "edited", "denied") : kind;
    this.#note(choice, `${name} ${JSON.stringify(input)}`);
    if (kind !== "approval") return box.answer(id, "An answer.");
    const edit = choice === "edited" && name.startsWith("pay") ? { ...(input as object), memo: "edited" } : undefined;
    return box.decide(id, { approved: choice !== "denied", input: edit });
  }

  #calmly<T>(work: (process: Process) => Promise<T>): Promise<T | undefined> {
    return this.#inProcess("first", { kind: "none", at: 0 }, work);
  }

  /** Runs work in a process of its own, which meets the fault at its nth store operation or effect, and then exits. */
  async #inProcess<T>(version: Deploy, fault: Fault, work: (process: Process) => Promise<T>): Promise<T | undefined> {
    const controller = new AbortController();
    const own: string[] = [];
    let isDead = false;
    let moments = 0;
    const exit = (): void => {
      isDead = true;
      controller.abort("dead");
      for (const revision of own) this.#leases.delete(revision);
    };
    const meet = (): Fault["kind"] => {
      const kind = moments++ === fault.at || (fault.kind === "down" && moments > fault.at) ? fault.kind : "none";
      if (kind === "crash") exit();
      if (kind === "abort") controller.abort();
      return kind;
    };

    const faulty = intercept(this.store, async (_step, perform) => {
      const kind = meet();
      if (isDead || kind === "lost" || kind === "down") throw new Error("The store is down.");
      const answer = await perform();
      if (kind === "unheard") throw new Error("The store's reply was lost.");
      return answer;
    });
    const leased = (record: StoredRecord): StoredRecord => ({
      ...record,
      lapsed: record.state === "running" && !this.#leases.has(record.revision),
    });
    const store: Store = {
      ...faulty,
      lease: Infinity,
      put: (record, expected) => {
        if (!isDead) this.#leases.add(record.revision);
        own.push(record.revision);
        return faulty.put(record, expected);
      },
      get: async (key) => {
        const record = await faulty.get(key);
        return record && leased(record);
      },
      list: async (state) => (await faulty.list(state)).map(leased),
    };
    const outside = {
      nodes: this.#nodes,
      look: () => new Date(++this.#looks),
      told: (node: Node, result: ToolResult) => {
        if (!isDead) this.#told(node, result);
      },
      pay: (node: Node): void => {
        if (isDead) return;
        if (this.#paid.has(node)) this.faults.push(`Node ${node.id} was paid twice.`);
        this.#paid.add(node);
        this.#note("paid", String(node.id));
        meet();
      },
    };

    if (version !== "first" || fault.kind !== "none") this.story.push(`-- ${version}; ${fault.kind} at ${fault.at}`);
    this.#wasRaced = ++this.#living > 1;
    try {
      return await work({ ...deploy(version, store, this.#roots, outside), signal: controller.signal });
    } catch (error) {
      // Only a listing has no result to report a failing store in.
      if (!String(error).includes("The store") || error instanceof SetupError) throw error;
      return undefined;
    } finally {
      // A claim that failed is given up in the background.
      await setImmediate();
      exit();
      this.#living--;
    }
  }

  #note(what: string, detail = ""): void {
    this.seen.add(what);
    this.story.push(`${what} ${detail}`);
  }
}

function codeOf(result: ToolResult): string {
  return result.status === "error" ? result.error.code : result.status;
}
