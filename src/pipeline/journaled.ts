// A call or step below a parent: logged in the journal when it ends, and replayed from it when the parent asks again.
import type { Journal } from "../journal/journal.js";
import { restoreResult, storeExactResult } from "../journal/stored-result.js";
import { withdraw } from "../journal/waiting-calls.js";
import { CallError } from "../protocol/errors.js";
import type { ToolResult } from "../protocol/result.js";
import { abortedOf, ignore } from "../protocol/waiting.js";
import { isActorKnown } from "./actor.js";
import type { Attempt, Call } from "./frame.js";
import { isBlockedBySteps, isFinal, withdrawBelow, wroteBy } from "./layers/record.js";
import { parentsOf, rootOf } from "./lineage.js";
import { type Outcome, refused } from "./outcome.js";
import { NO_TOOL } from "./prepare.js";
import { isRecorded, placeOf, storeJournal } from "./recording.js";
import { callErrorOf, copyOf, failure, isUnknown, refusalFrom, unknownOutcome, valueOf } from "./results.js";
import { Halted } from "./turns.js";

/** Runs a call or a step through its layers. */
export type Runner = (call: Call) => Promise<Outcome>;

type Announcer = (call: Call, outcome: Outcome) => unknown;

/** The outcome that the journal holds for this call, if its parent has asked for it before. */
export function loggedOutcome(call: Call): Outcome | undefined {
  const { journal, path, callId, name } = call;
  const step = journal?.step(path);
  const stored = step?.ending?.result ?? journal?.inheritedResult(path);
  if (!stored) return undefined;
  const earlier = step?.live ? copyOf(step.live) : restoreResult(stored, callId, name);
  const result: ToolResult = { ...earlier, callId, replayed: true };
  return { kind: "done", result, wrote: step?.ending?.wrote ?? wroteBy(call, result) };
}

/** Runs a call below `call.parent`, and logs its result before the parent can see it. It never rejects. */
export function runLogged(call: Call, run: Runner): Promise<Outcome> {
  const parent = call.parent as Attempt;
  const outcome = runAndLog(call, parent, run);
  parent.follow(call, outcome);
  return outcome;
}

async function runAndLog(call: Call, parent: Attempt, run: Runner): Promise<Outcome> {
  const root = rootOf(parent.frame);
  const journal = call.journal as Journal;
  // A failure here shows when the first entry is added, which waits for the same claim.
  if (root.handle?.isHeld || isResumable(call)) storeJournal(root).catch(ignore);
  const given = await run(isLost(call) ? { ...call, refusal: lost(call) } : call);
  // A write cannot be entered again, so it is told of a stop and not halted. Once the journal has failed, no write below starts.
  const outcome = given.kind === "stopped" && parent.frame.tool.once ? { ...given, kind: "refused" as const } : given;
  if (!isWorthLogging(call, outcome)) return outcome;
  try {
    await call.entrance.run?.saveChanges();
    await log(call, journal, outcome);
  } catch (thrown) {
    return parent.frame.tool.once ? outcome : { ...refusalFrom(call, thrown), kind: "stopped" };
  }
  const { handle, key } = call;
  if (handle?.seen?.state === "waiting") await withdraw(handle.store, key, handle.patience).catch(ignore);
  await withdrawBelow(call, outcome.result);
  return outcome;
}

/**
 * A tool with steps must outlive a crash, so the outermost call is recorded for it even if that has no key.
 * One that has ended is not claimed again, since nothing would give that claim back.
 */
function isResumable(call: Call): boolean {
  const { tool, handle } = rootOf(call);
  if (!call.tool.injection.hasSteps || parentsOf(call).at(-1)?.isClosed) return false;
  return !tool.once && handle !== undefined && isActorKnown(call);
}

/** A write that began before the journal was stored, and so has no record that could say how it ended. */
function isLost({ journal, path, tool }: Call): boolean {
  return (tool.once || tool === NO_TOOL) && journal?.step(path)?.write?.hasNoRecord === true;
}

function lost(call: Call): Outcome {
  return { kind: "done", result: unknownOutcome(call, "was lost while it ran"), wrote: "unknown" };
}

/** What an abort or a host's mistake did to a call is not its answer, unless nothing else remembers that it started. */
function isWorthLogging(call: Call, { kind, result, hostError }: Outcome): boolean {
  if (kind === "paused" || kind === "stopped") return false;
  const isCutShort = result.status === "error" && (hostError ?? abortedOf(call.lineage.signals));
  return !isCutShort || isLost(call);
}

function log(call: Call, journal: Journal, outcome: Outcome): Promise<void> {
  const { result, wrote, note } = outcome;
  // An unknown outcome that has a record can be settled there, so the record is asked again after a failure.
  const isSettleable = isUnknown(result) && (isRecorded(call) || isBlockedBySteps(call));
  const stored = storeExactResult(result);
  const entry = { ...placeOf(call), at: Date.now(), wrote, note, isFinal: isFinal(call, outcome) && !isSettleable };
  const kept = stored.status === "ok" && stored.exact !== undefined ? { ...stored, artifact: undefined } : stored;
  return journal.add({ type: "result", ...entry, result: kept }, result.status === "ok" ? copyOf(result) : undefined);
}

/**
 * Gives a parent the value of a call below it, or throws its error, when `attempt.turns` says that it may see it.
 * `announce` sends the events of a call that is replayed.
 */
export async function valueInTurn(call: Call, run: Runner, announce?: Announcer): Promise<unknown> {
  const { result, hostError } = await outcomeInTurn(call, run, announce);
  if (hostError) throw hostError;
  // The parent must be able to tell a write that may have happened from one that failed.
  if (result.status === "error" && isUnknown(result)) throw callErrorOf(result);
  return valueOf(result);
}

/** A pause rejects every nested call and step at once, including those that the parent has not awaited yet. */
export function quietly<Given extends unknown[]>(method: (...given: Given) => Promise<unknown>): typeof method {
  return (...given) => {
    const value = method(...given);
    value.catch(ignore);
    return value;
  };
}

/** Like `valueInTurn`, but gives the whole outcome. It rejects only if the parent is halted. */
export async function outcomeInTurn(call: Call, run: Runner, announce?: Announcer): Promise<Outcome> {
  const { name, path, tool, journal, refusal } = call;
  const parent = call.parent as Attempt;
  try {
    if (parent.turns.halt) throw new Halted();
    if (parent.isClosed) {
      const message = `The call to "${name}" did not start, because "${parent.frame.name}" had ended.`;
      return await run({
        ...call,
        journal: undefined,
        handle: undefined,
        refusal: refused(failure(call, "aborted", message)),
      });
    }
    const logged = loggedOutcome(call);
    if (logged) {
      await parent.turns.replay(path);
      parent.receive(logged.result);
      await announce?.(call, logged);
      return logged;
    }
    const isNewWrite = tool.effect !== "read" && !refusal && !journal?.step(path)?.isWrite;
    return await parent.turns.run(path, isNewWrite ? name : undefined, () => runLogged(call, run));
  } catch (thrown) {
    if (!(thrown instanceof Halted)) throw thrown;
    const isPause = parent.turns.halt?.kind === "paused";
    const what = isPause ? "is pausing, and will be entered again" : "was stopped";
    throw new CallError(isPause ? "approval_required" : "aborted", `The call to "${parent.frame.name}" ${what}.`);
  }
}
