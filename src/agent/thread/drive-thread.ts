import { PATIENT, StoreFailure } from "../../journal/handle.js";
import type { Lineage } from "../../pipeline/frame.js";
import { lineageOf } from "../../pipeline/lineage.js";
import type { StartOptions } from "../../pipeline/options.js";
import { canonicalJson } from "../../protocol/canonical-json.js";
import { SetupError } from "../../protocol/errors.js";
import { LONGEST_PAUSE } from "../../protocol/pause.js";
import type { RunResult } from "../../protocol/run.js";
import { ignore, Stop } from "../../protocol/waiting.js";
import { announced, lineageOfRun } from "../drive.js";
import type { RunEntry, TurnEntry } from "../entries.js";
import { type Ending, LiveRun } from "../live-run.js";
import { endingAt } from "../loop.js";
import type { AgentSettings } from "../plan.js";
import { ThreadHistory } from "./history.js";
import { joinQueue } from "./queue.js";
import { pastResult, resultOfTurn } from "./results.js";
import { type Address, StoredThread } from "./stored-thread.js";
import { type Sent, Turn } from "./turn.js";
import { dueAtOf } from "./waiting.js";

/**
 * A thread as it was found. Its lease is taken only if there is work, or if its last holder died. `past` is the log
 * from an earlier turn on, if the message's key was that turn's.
 */
type Found = { turn: Turn; hasWork: boolean; past?: RunEntry[] };

/**
 * Takes a thread, sends a message or with none resumes it, and lets it go. With `skipsIdle`, it gives nothing for a
 * thread that has nothing to do, as when another process has got to it first.
 */
export async function driveThread(
  agent: AgentSettings,
  address: Address,
  sent: Sent | undefined,
  options: StartOptions,
  { skipsIdle = false } = {},
): Promise<RunResult | undefined> {
  const stopper = new AbortController();
  const { lineage, unlink } = lineageOfRun(agent, options, [stopper.signal]);
  // A stop cuts the turn short, but not the writes that record where it stopped.
  const thread = new StoredThread(address, { ...PATIENT, signals: lineageOf(options).signals });
  const place = joinQueue(thread);
  let found: Found | undefined;
  let outcome: Ending = { status: "failed" };
  let unwatch: (() => void) | undefined;
  try {
    try {
      await place.reached();
      found = await take(agent, thread, sent, options.context, lineage);
    } catch (error) {
      return await unopened(agent, lineage, asEnding(lineage, error));
    }
    if (!found && !skipsIdle) throw noThread(address.threadId);
    if (!found || (skipsIdle && !thread.isHeld)) return undefined;
    const { turn, hasWork, past } = found;
    if (past) return await pastResult(agent, thread, past, turn.history);
    if (thread.isHeld) unwatch = thread.watchForStop(stopper);

    async function work(below: Lineage): Promise<RunResult> {
      const ending = hasWork ? await turn.work(below).catch((error) => asEnding(below, error)) : turn.endingAtRest();
      return resultOfTurn(thread, turn.run, turn.history, ending, sent ? "turn" : "thread");
    }
    const failed = (error: unknown): RunResult => turn.run.result({ status: "failed", error });
    const result = await announced(agent, { runId: turn.runId, isResumed: !turn.sent, lineage }, work, failed);
    outcome = result;
    return result;
  } finally {
    unwatch?.();
    // If the store fails here, the lease runs out, and the turn is taken up as one whose process died.
    if (thread.isHeld && found) await release(agent, thread, found.turn, outcome).catch(ignore);
    thread.letGo();
    place.leave();
    unlink();
  }
}

function noThread(id: string): SetupError {
  return new SetupError(
    `There is no thread ${JSON.stringify(id)} for this actor and agent. Check the id, the context and the store.`,
  );
}

/** An abort or a failing store ends a turn with a result that says so. Anything else is the host's to handle. */
function asEnding(lineage: Lineage, error: unknown): Ending {
  if (error instanceof StoreFailure || error instanceof Stop) return endingAt(lineage, error);
  throw error;
}

function unopened(agent: AgentSettings, lineage: Lineage, ending: Ending): Promise<RunResult> {
  const result = new LiveRun("", new ThreadHistory([]), undefined, agent.window).result(ending);
  return announced(
    agent,
    { runId: result.id, isResumed: false, lineage },
    async () => result,
    () => result,
  );
}

async function take(
  agent: AgentSettings,
  thread: StoredThread,
  sent: Sent | undefined,
  context: object | undefined,
  lineage: Lineage,
): Promise<Found | undefined> {
  for (;;) {
    await thread.readWhenFree();
    const { seen } = thread;
    // A process whose lease has lapsed can add to the log until the thread is taken from it.
    if (seen?.state === "running" && !(await thread.take(agent.keepThreads))) continue;
    const history = seen ? await thread.history() : new ThreadHistory([]);
    if (!history.turn && !sent) {
      // Its process died before it had stored the first message.
      await thread.write(undefined);
      return undefined;
    }
    const repeated = seen && sent ? await sentBefore(thread, sent) : undefined;
    const turn = new Turn(agent, thread, history, context, repeated ? undefined : sent);
    if (repeated && (repeated[0] as TurnEntry).runId !== turn.runId) return { turn, hasWork: false, past: repeated };
    const hasWork = await turn.look(lineage);
    if (!hasWork || thread.isHeld || (await thread.take(agent.keepThreads))) return { turn, hasWork };
  }
}

/** Thrown when a key comes again with another message. */
export class KeyReused extends SetupError {}

/** The log from the turn that was sent under this key, if there was one. */
async function sentBefore(thread: StoredThread, { key, message }: Sent): Promise<RunEntry[] | undefined> {
  const entries = key === undefined ? undefined : await thread.entriesSentWith(key);
  if (!entries || canonicalJson((entries[0] as TurnEntry).message) === canonicalJson(message)) return entries;
  throw new KeyReused(
    `The key ${JSON.stringify(key)} was sent with another message. Give each message a key of its own.`,
  );
}

async function release(
  agent: AgentSettings,
  thread: StoredThread,
  { history, run }: Turn,
  { status, error }: Ending,
): Promise<void> {
  if (!history.turn) {
    await thread.write(undefined);
    return;
  }
  const { waiting, partial, isOpen, step, stepOfNews } = history;
  const dueTimes = await Promise.all(waiting.map(({ key }) => dueAtOf(thread, key)));
  for (const result of partial) if (result.status === "pending") dueTimes.push(result.approval.expiresAt);
  const failures = status === "failed" ? (thread.seen?.record.failures ?? 0) + 1 : undefined;
  // A call that has run must reach the thread, and the user must be told, even if nobody sends anything.
  if (failures && (isOpen || step === stepOfNews)) dueTimes.push(retryTimeAfter(failures));
  const isWaiting = isOpen || dueTimes.length > 0;
  await thread.release(history, {
    status,
    failures,
    wasRefused: isRefusal(error) || undefined,
    isWaiting,
    from: run.window.start(0),
    dueAt: dueTimes.length > 0 ? dueTimes.reduce((a, b) => Math.min(a, b)) : undefined,
    keepUntil: Date.now() + (isWaiting ? LONGEST_PAUSE : 0) + agent.keepThreads,
  });
}

const RETRIES_AT_ONCE = 3;
const LONGEST_RETRY_WAIT = 15 * 60_000;

/** When `resumeReady` may try again. In an outage it would else ask the model for every such thread at every tick. */
function retryTimeAfter(failures: number): number {
  return failures <= RETRIES_AT_ONCE ? 0 : Date.now() + Math.min(1000 * 2 ** failures, LONGEST_RETRY_WAIT);
}

/** Whether a provider found fault with the request. Their own clients name it `status`, and the AI SDK `statusCode`. */
function isRefusal(error: unknown): boolean {
  const { status, statusCode = status } = Object(error) as { status?: unknown; statusCode?: unknown };
  return statusCode === 400 || statusCode === 413 || statusCode === 422;
}
