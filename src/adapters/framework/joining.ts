// Under a framework or MCP, a call that waits for a reviewer or an event ends its turn: the model is told that it waits.
// Models then often make the call again, and that must not leave a second one for the reviewer to approve. So a note in
// the store, under a digest of the actor, tool and input, points to the call that waits, and a repeat enters that call.
import {
  actorOf,
  allPausesAt,
  type Call,
  CallHandle,
  deriveKey,
  failure,
  hasActor,
  type NoteRecord,
  type Outcome,
  prepareCall,
  readCall,
  RecordHandle,
  refusalFrom,
  runCall,
  type StartOptions,
  StoreFailure,
  withdraw,
  withdrawBelow,
} from "../../core.js";
import { canonicalJson } from "../../protocol/canonical-json.js";
import { isForCaller, LONGEST_PAUSE, type Pause } from "../../protocol/pause.js";
import type { ErrorResult, PendingResult } from "../../protocol/result.js";
import { ignore } from "../../protocol/waiting.js";

/** Runs a call that was prepared with `options`, or enters the call that is already waiting to do the same. */
export function runOrJoin(call: Call, options: StartOptions): Promise<Outcome> {
  const { handle } = call;
  return handle && mayWait(call) ? runWaitable(call, handle, options) : runCall(call);
}

/** Whether the call could come to wait for a reviewer or an event. No other call pays for a look at the store. */
function mayWait({ catalog, tool, guards }: Call): boolean {
  if (!catalog || !hasActor(catalog)) return false;
  return tool.approval?.from === "reviewer" || Boolean(guards?.policy.length) || (tool.injection.nests && !tool.once);
}

async function runWaitable(call: Call, handle: CallHandle, options: StartOptions): Promise<Outcome> {
  const frame = await readCall(call);
  if (!frame) return runCall(call);
  const actor = actorOf(call, "A pause");
  const twins = new Twins(call, handle, deriveKey("waiting call", actor, call.name, canonicalJson(frame.input)));
  let key: string | undefined;
  try {
    key = await twins.keyToEnter();
  } catch (thrown) {
    // If the store fails, a read runs anyway, since running it twice does no harm.
    if (call.tool.effect !== "read" || !(thrown instanceof StoreFailure)) return refusalFrom(call, thrown);
  }

  const { entrance, request } = call;
  // A stored call that has changed something must be finished, and cannot be given up for its twin.
  const mayJoin = (): boolean => key === undefined || call.journal?.wroteBelow("") === "no";
  const pauseToJoin = async (): Promise<Pause | undefined> => (mayJoin() ? twins.pauseToJoin() : undefined);
  const entered =
    key === undefined || key === call.key
      ? { ...call, entrance: { ...entrance, pauseToJoin } }
      : prepareCall(call, request, options, { relay: entrance.relay, actor, key });
  const outcome = await runCall(entered);
  // Ignore a failure here: the pointer's lease runs out, and it still leads to its call.
  await twins.leave(entered.key, outcome).catch(ignore);
  return outcome;
}

/** One call's dealings with its twins: the other calls that have its actor, tool and input. */
class Twins {
  /** Holds the key of the call that waits. It is `running`, and so a lock, while that call is on its way to its pause. */
  readonly #pointer: RecordHandle<NoteRecord>;
  /** A framework may enter a call again under its own key. If it has joined another, this says which. */
  readonly #alias: RecordHandle<NoteRecord> | undefined;
  #joining: Promise<Pause | undefined> | undefined;

  constructor(
    readonly call: Call,
    readonly handle: CallHandle,
    pointerKey: string,
  ) {
    const { store, patience } = handle;
    const { key } = call.entrance;
    this.#pointer = new RecordHandle(store, pointerKey, patience);
    this.#alias = key === undefined ? undefined : new RecordHandle(store, deriveKey("joined call", key), patience);
  }

  /** The key of the stored call that this one goes on with, which may be its own. Gives nothing for a new call. */
  async keyToEnter(): Promise<string | undefined> {
    if (this.#alias) {
      const [alias, own] = await Promise.all([this.#alias.read(), this.#recordAt(this.call.key)]);
      if (alias ?? own) return alias?.record.ids[0] ?? this.call.key;
    }
    // Steps do their work before they pause, so a twin must be held back from the start.
    return this.#findTwin({ orLock: this.call.tool.injection.hasSteps });
  }

  /** Of the calls that race to a reviewer, the first stores its pause, and the others are given that one. */
  pauseToJoin(): Promise<Pause | undefined> {
    const find = async (): Promise<Pause | undefined> => {
      const key = this.#pointer.isHeld ? undefined : await this.#findTwin({ orLock: true });
      const pauses = key === undefined ? [] : await allPausesAt(this.handle.store, key, this.handle.patience);
      return pauses.findLast((pause) => !isForCaller(pause));
    };
    return (this.#joining ??= find());
  }

  /** Points to the call under `key` if it now waits, and else takes back any pointer to it. */
  async leave(key: string, { kind, result }: Outcome): Promise<void> {
    const pointer = this.#pointer;
    if (await this.#joining?.catch(ignore)) {
      // This call joined a twin, which does the work. Withdraw its own records, so that it is not resumed as well.
      await withdrawBelow(this.call);
      return withdraw(this.handle.store, key, this.handle.patience);
    }
    try {
      if (!pointer.isHeld) await pointer.read();
      const target = pointer.seen?.record.ids[0];
      if (pointer.isBusy || (target !== undefined && target !== key && (await this.#isUnfinished(target)))) return;
      const pauses = result.status === "pending" ? result.pauses : [];
      if (kind === "stopped" || !pauses.every(isForCaller)) {
        await pointer.write({ state: "waiting", record: this.#noteOf(key, pauses) });
      } else if (pointer.isHeld || (target === key && !(await this.#isUnfinished(key)))) {
        await pointer.write(undefined);
      }
    } finally {
      pointer.letGo();
    }
  }

  /** The key of the twin that waits. If there is none, `orLock` makes this call the one that others wait for. */
  async #findTwin({ orLock }: { orLock: boolean }): Promise<string | undefined> {
    const { call } = this;
    const pointer = this.#pointer;
    for (;;) {
      await pointer.read();
      await pointer.untilFree(call.tool.timeout, "the same call, which is still running. Do not repeat it");
      const key = pointer.seen?.record.ids[0];
      if (key !== undefined && key !== call.key && (await this.#isUnfinished(key))) {
        await this.#alias?.write({ state: "waiting", record: pointer.seen?.record as NoteRecord });
        return key;
      }
      if (!orLock || (await pointer.write({ state: "running", record: this.#noteOf(call.key, []) }))) return undefined;
    }
  }

  #noteOf(key: string, pauses: readonly Pause[]): NoteRecord {
    const expiry = pauses.reduce((latest, { expiresAt }) => Math.max(latest, expiresAt), Date.now());
    // A call with nested calls may pause again when your application resumes it, and no adapter hears of that.
    const mayPauseAgain = this.call.tool.injection.nests && !this.call.tool.once;
    return { kind: "note", ids: [key], keepUntil: mayPauseAgain ? expiry + LONGEST_PAUSE : expiry };
  }

  #recordAt(key: string): ReturnType<CallHandle["read"]> {
    return new CallHandle(this.handle.store, key, this.handle.patience).read();
  }

  async #isUnfinished(key: string): Promise<boolean> {
    const state = (await this.#recordAt(key))?.state;
    return state === "waiting" || state === "running";
  }
}

const AWAITED: Record<Pause["kind"], string> = {
  approval: "a reviewer's approval",
  question: "an answer to a question",
  event: "an event",
  client: "the caller's application to run it",
};

/**
 * What a model is told of a call that waits. It is an error so that no program takes it for the tool's value. It holds
 * no pause's id, since whoever has an event's id can answer it.
 */
export function waitingResult(call: Call, { pauses }: PendingResult): ErrorResult {
  const awaited = [...new Set(pauses.map(({ kind }) => AWAITED[kind]))].join(" and ") || AWAITED.approval;
  const message =
    `The call to "${call.name}" waits for ${awaited}, and has not finished. It will be continued once that comes. ` +
    "Do not repeat it. Tell the user that it is waiting.";
  return failure(call, "approval_required", message);
}
