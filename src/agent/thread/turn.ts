import { turnIdOf } from "../../journal/keys.js";
import type { Lineage } from "../../pipeline/frame.js";
import { runCall } from "../../pipeline/pipeline.js";
import { findTarget, prepareCall } from "../../pipeline/prepare.js";
import { resultForModel } from "../../pipeline/results.js";
import { secretId } from "../../protocol/ids.js";
import type { UserMessage } from "../../protocol/model.js";
import { abortedOf } from "../../protocol/waiting.js";
import { type Driver, driverOf } from "../driver.js";
import type { TurnEntry, WaitingCall } from "../entries.js";
import { nextOf } from "../history.js";
import { type Ending, LiveRun } from "../live-run.js";
import { loop, takeStep } from "../loop.js";
import type { AgentSettings } from "../plan.js";
import { stillWaiting } from "../run-record.js";
import type { ThreadHistory } from "./history.js";
import { callKeyOf } from "./ids.js";
import type { StoredThread } from "./stored-thread.js";
import type { SendOptions } from "./types.js";
import { dueAtOf, isForCaller, join, repeatedBy, resumeWaiting, standInsFor } from "./waiting.js";

/** A user's message, with the key that it was sent under. `replaces` is the option `replaceUnanswered`. */
export type Sent = {
  readonly message: UserMessage;
  readonly key: string | undefined;
  readonly replaces: SendOptions["replaceUnanswered"];
};

/** One send or resume of a thread. It runs the agent's usual loop, and deals with the calls that wait around it. */
export class Turn {
  readonly runId: string;
  run: LiveRun;
  /** The calls with a stand-in that can go on, because a pause was answered or has expired. */
  #ready: WaitingCall[] = [];
  /** Whether a call of the latest reply, which has no stand-in, can go on. */
  #canAct = false;

  constructor(
    private readonly agent: AgentSettings,
    private readonly thread: StoredThread,
    readonly history: ThreadHistory,
    private readonly context: object | undefined,
    readonly sent: Sent | undefined,
  ) {
    this.runId = sent ? turnIdOf(thread.key, secretId().slice(16)) : (history.turn as TurnEntry).runId;
    this.run = this.#liveRun();
  }

  /** Finds the calls that can go on, and gives whether there is anything to do. It changes nothing in the store. */
  async look({ answerer }: Lineage): Promise<boolean> {
    const { thread, history } = this;
    const dueTimes = await Promise.all(history.waiting.map(({ key }) => dueAtOf(thread, key)));
    this.#ready = history.waiting.filter((_, index) => answerer ?? dueTimes[index] === 0);
    if (history.isOpen) {
      const keyOf = (_step: number, position: number): string => history.keyAt(position);
      const results = answerer ? undefined : await stillWaiting({ keyOf }, thread, history);
      if (results) history.partial = results;
      this.#canAct = !results;
    }
    return (
      this.sent !== undefined || this.#ready.length > 0 || this.#canAct || this.#next() === "think" || this.#mayGoOn()
    );
  }

  /** First finishes what earlier turns left, then adds the user's message if there is one, and then asks the model. */
  async work(lineage: Lineage): Promise<Ending> {
    const { history, sent } = this;
    let driver = this.#driver(lineage);
    const ending = this.#canAct ? await takeStep(driver, true) : undefined;
    const stop = (ending?.status === "paused" ? undefined : ending) ?? (await this.#addLateOutcomes(driver));
    // A call that cannot go on must not lock the chat.
    if (stop && !sent) return stop;
    if (sent) {
      await this.#closeStep();
      const { message, key, replaces } = sent;
      const mayReplace = replaces === "if_refused" ? this.thread.seen?.record.wasRefused : replaces;
      const index = mayReplace && history.isUnanswered ? history.length - 1 : history.length;
      if (key !== undefined) await this.thread.noteSend(key);
      await this.run.commit({ type: "turn", runId: this.runId, index, message, key });
      this.run = this.#liveRun();
      driver = this.#driver(lineage);
    }
    for (;;) {
      if (this.#mayGoOn()) await this.#closeStep();
      if (this.#next() === "paused") return { status: "paused" };
      const reached = await loop(driver);
      if (reached.status !== "paused") return reached;
    }
  }

  /** How a turn ends that has nothing to do. */
  endingAtRest(): Ending {
    const next = this.#next();
    return { status: next === "think" || next === "act" ? "aborted" : next };
  }

  #next(): ReturnType<typeof nextOf> {
    const { history, agent } = this;
    return history.isOpen || history.isRepeating ? "paused" : nextOf(history, agent.maxSteps);
  }

  /** Whether the open step waits for nothing that the caller can answer, so that the model should say so. */
  #mayGoOn(): boolean {
    const { isOpen, partial } = this.history;
    return isOpen && !partial.some((result) => result.status === "pending" && result.pauses.some(isForCaller));
  }

  /** Gives a stand-in to each call of the latest reply that still waits, so that the model can be asked again. */
  async #closeStep(): Promise<void> {
    const { agent, history, context } = this;
    if (!history.isOpen) return;
    const nameOf = (request: WaitingCall["request"]): string => findTarget(agent.box, request, context).entry.spec.name;
    await this.run.commit(standInsFor(history, nameOf));
  }

  /** Gives an ending if the calls were cancelled. One that stopped for another reason goes on waiting. */
  async #addLateOutcomes(driver: Driver): Promise<Ending | undefined> {
    if (this.#ready.length === 0) return undefined;
    const resumed = await Promise.all(
      this.#ready.map((call) => resumeWaiting(driver, this.thread.address.actor, call)),
    );
    await this.run.saveChanges();
    for (const entry of resumed.flatMap((each) => each.entry ?? [])) {
      await this.#closeStep();
      await this.run.commit(entry);
    }
    // A send does not throw for an earlier turn's call that still waits, or the thread could never be used again.
    for (const { call, outcome, entry } of resumed) if (entry ?? !this.sent) resultForModel(call, outcome);
    return abortedOf(driver.lineage.signals) && { status: "aborted" };
  }

  #liveRun(): LiveRun {
    const { agent, thread, history } = this;
    return new LiveRun(history.turn?.runId ?? this.runId, history, thread, agent.window, thread.address.threadId);
  }

  #driver(lineage: Lineage): Driver {
    const { agent, thread, history, run, context } = this;
    const positions = new WeakMap<object, number>();
    const plan: Driver["plan"] = {
      prepare({ target, request, options, step, position, isResumed, earlier }) {
        const call = prepareCall(target, request, options, {
          key: callKeyOf(run.runId, step, position),
          past: isResumed ? "resumed" : "new",
          mustExist: earlier?.status === "pending" && earlier.approval.expiresAt < Date.now(),
          isLastResume: true,
          actor: thread.address.actor,
          run,
        });
        positions.set(call, position);
        return call;
      },
      async run(call) {
        const repeated = history.waiting.length > 0 ? await repeatedBy(call, history.waiting) : undefined;
        const outcome = repeated && (await join(thread, call, repeated));
        const position = positions.get(call) as number;
        const key = outcome ? repeated.key : callKeyOf(run.runId, history.step, position);
        if (key !== history.keyAt(position)) await run.commit({ type: "joined", position, key });
        return outcome ?? runCall(call);
      },
      async loadFrom(first) {
        const { messages, skipped } = await thread.history(first);
        history.prepend(messages.slice(0, history.skipped - skipped));
      },
    };
    return driverOf({ agent, plan, run, context, lineage });
  }
}
