import { stamp } from "../../journal/answers.js";
import { newPause } from "../../journal/pauses.js";
import { isOpen, type StoredPause } from "../../journal/records.js";
import { type Decision, requestOf } from "../../protocol/approval.js";
import { canonicalJson } from "../../protocol/canonical-json.js";
import { copyData } from "../../protocol/copy.js";
import { SetupError } from "../../protocol/errors.js";
import { textOf } from "../../protocol/result.js";
import { within } from "../../protocol/waiting.js";
import { auditPause } from "../audit.js";
import { withDefaults } from "../defaults.js";
import { truthful } from "../earlier.js";
import type { Frame, Layer, Next } from "../frame.js";
import { parentsOf } from "../lineage.js";
import { type Outcome, refused } from "../outcome.js";
import { type Demand, judge, judgeByPolicy, meets } from "../policy.js";
import {
  canBeAnswered,
  canPause,
  isRecorded,
  pausedOn,
  pauseOf,
  pausesOf,
  storeEnding,
  storePause,
} from "../recording.js";
import { denialOf, deniedForNow, failure } from "../results.js";
import { withInput } from "./arguments.js";
import { applyMiddleware } from "./middleware.js";

/** Applies the policy, asks for approval where a rule says so, and lets only what was approved go on. */
export const seekApproval: Layer = {
  run(frame, next) {
    const { handle, tool, guards, entrance, journal, path } = frame;
    // A decision binds even where the rule that asked for it is gone.
    const hasDecision = entrance.approved ?? handle?.seen?.record.approvals ?? journal?.inheritedPauses(path);
    return tool.approval || guards?.policy.length || hasDecision ? approve(frame, next) : next(frame);
  },
};

const CHANGED = "Its input changed after approval was asked for.";

async function approve(frame: Frame, next: Next): Promise<Outcome> {
  const { entrance, journal, path, handle } = frame;
  const own = pausesOf(frame).findLast(({ kind }) => !kind);
  const inherited = frame.parent && journal?.inheritedPauses(path)?.at(-1);
  const judgedAgain: Next = (approved) => judgeAgain(approved, next);
  if (entrance.approved) {
    const { input, from } = entrance.approved;
    return isSameInput(frame.input, input) ? judgedAgain({ ...frame, approval: { from } }) : deny(frame, CHANGED);
  }
  if (own) return obey(frame, own, handle?.seen?.record.input, judgedAgain);
  if (inherited) return obey(frame, inherited, inherited.input, judgedAgain);
  const { denial, demand } = await judge(frame);
  if (denial !== undefined) return deniedForNow(frame, denial);
  return demand ? ask(frame, demand, next) : next(frame);
}

/** The policy may have changed since approval was asked for, and so may the input. */
async function judgeAgain(frame: Frame, next: Next): Promise<Outcome> {
  const { denial, demand } = await judgeByPolicy(frame);
  if (denial !== undefined) return deniedForNow(frame, denial);
  return demand && !meets(frame.approval?.from, demand) ? ask(frame, demand, next) : next(frame);
}

async function ask(frame: Frame, demand: Demand, next: Next): Promise<Outcome> {
  const { name, tool, key, asked = frame.input } = frame;
  const shown = await withDefaults(frame);
  const pause = newPause(key, { ...demand, name, input: copyData(shown.input), schema: tool.spec.inputSchema });
  const decision = await askOnTheSpot(frame, pause);
  if (decision) {
    const decided = {
      ...pause,
      schema: undefined,
      decision: await stamp(pause, decision, (input) => readEdit(frame, input)),
    };
    await auditPause(frame, "answered", decided);
    const goOn: Next = decided.decision.input === undefined ? next : (edited) => judgeAgain(edited, next);
    return obey({ ...frame, pauses: [...pausesOf(frame), decided] }, decided, asked, goOn);
  }
  if (canBeAnswered(frame, pause) && canPause(frame)) return storePause(frame, pause);
  const message = `The call to "${name}" needs approval and nobody can be asked, so it did not run.`;
  return refused(failure(frame, "approval_required", message));
}

async function askOnTheSpot(frame: Frame, pause: StoredPause): Promise<Decision | undefined> {
  const { approver, relay, signals } = frame.lineage;
  const request = copyData(requestOf(pause));
  const relayed =
    pause.from === "reviewer"
      ? undefined
      : await askPerson(frame, relay?.approve?.(pauseOf(frame, pause), frame), signals);
  if (relayed || !approver) return relayed;
  const answer = await askPerson(frame, approver(request), signals);
  // An approver that gives nothing has made a mistake, which `stamp` reports.
  return typeof answer === "boolean" ? { approved: answer } : (answer ?? ({} as Decision));
}

/** Waits for a person, for as long as it takes. That time does not count toward the timeout of a call with steps. */
export function askPerson<T>(frame: Frame, answer: T | Promise<T>, signals = frame.lineage.signals): Promise<T> {
  const parents = parentsOf(frame);
  const waiting = within(answer, signals, Infinity);
  const hasSteps = parents.some((attempt) => attempt.frame.tool.injection.hasSteps);
  return hasSteps ? parents.reduce((work, attempt) => attempt.offTheClock(work), waiting) : waiting;
}

/** Checks a reviewer's edit, and gives it as it is to be kept: repaired, and with its defaults. */
export async function readEdit(frame: Frame, input: unknown): Promise<unknown> {
  const edited = await withInput(frame, input);
  if (!edited.fault) return (await withDefaults(edited)).input;
  // The result's own text is written for a model, and this is read by a person.
  const { result } = edited.fault;
  const issues = result.status === "error" ? result.error.issues : undefined;
  const faults = issues?.map(({ path, message }) => (path ? `${path}: ${message}` : message)).join("; ");
  throw new SetupError(
    `The edited input of "${frame.name}" is not valid, so nothing was decided. ${faults || textOf(result)}`,
  );
}

/** `asked` is the input that the call had when approval was asked for. */
async function obey(frame: Frame, approval: StoredPause, asked: unknown, next: Next): Promise<Outcome> {
  const { decision, outlivesExpiry, isPassed, expiresAt } = approval;
  const edit = decision?.input;
  if (!isSameInput(frame.asked ?? frame.input, asked)) return deny(frame, CHANGED);
  if (isOpen(approval))
    return frame.handle?.seen?.state === "waiting" ? pausedOn(frame, approval) : storePause(frame, approval);
  if (decision?.approved === false) return deny(frame, decision.reason);
  const hasExpired = !decision || (!outlivesExpiry && !isPassed && Date.now() >= expiresAt);
  if (hasExpired) {
    await auditPause(frame, "expired", approval);
    return deny(frame, "Its approval expired.");
  }

  const input = edit ?? approval.input;
  if (isSameInput(frame.input, input)) return next({ ...frame, approval });
  const approved = {
    ...(await withInput(frame, input)),
    asked,
    approval,
    isEdited: frame.isEdited || edit !== undefined,
  };
  if (approved.fault) return approved.fault;
  // Middleware has seen only the input that was asked for, and may refuse the edit.
  return edit !== undefined && frame.entry.middleware.length > 0 ? applyMiddleware.run(approved, next) : next(approved);
}

async function deny(frame: Frame, reason: string | undefined): Promise<Outcome> {
  const outcome = truthful(frame, denialOf(frame, reason));
  // A decision that was made on the spot is known only here, and is kept with the denial.
  if (frame.pauses?.length && isRecorded(frame)) await storeEnding(frame, outcome.result);
  return outcome;
}

function isSameInput(a: unknown, b: unknown): boolean {
  return canonicalJson(a) === canonicalJson(b);
}
