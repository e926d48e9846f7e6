import { announced, isHeard } from "./events.js";
import type { Call, Entry, Frame, Layer, Next } from "./frame.js";
import { awaitAnswer } from "./layers/answer.js";
import { seekApproval } from "./layers/approval.js";
import { admit, readArguments, withInput } from "./layers/arguments.js";
import { auditRefusal, auditStart } from "./layers/audit.js";
import { shareReads } from "./layers/cache.js";
import { claim } from "./layers/claim.js";
import { execute } from "./layers/execute.js";
import { keepDefaults } from "./layers/keep-defaults.js";
import { joinLine, takeLock, waitInLine } from "./layers/lock.js";
import { applyMiddleware } from "./layers/middleware.js";
import { chargeQuotas } from "./layers/quota.js";
import { recall } from "./layers/recall.js";
import { record } from "./layers/record.js";
import { takeSlot } from "./layers/slot.js";
import { nestedCallsOf } from "./nested.js";
import type { Outcome } from "./outcome.js";
import { type Demand, judge } from "./policy.js";
import { refusalFrom } from "./results.js";
import { stepsOf } from "./steps.js";

/** The one path of every call, outermost layer first. */
const CALL_LAYERS: readonly Layer[] = [
  readArguments,
  auditRefusal,
  joinLine,
  recall,
  admit,
  applyMiddleware,
  record,
  seekApproval,
  shareReads,
  waitInLine,
  takeSlot,
  takeLock,
  claim,
  chargeQuotas,
  auditStart,
  keepDefaults,
];

/** A step is part of a call that has passed the other layers already. */
const STEP_LAYERS: readonly Layer[] = [recall, admit, record, claim, auditStart];

function compose(layers: readonly Layer[], entry: Entry): Next {
  return layers
    .filter(({ appliesTo }) => appliesTo?.(entry) ?? true)
    .reduceRight<Next>(
      (next, { run }) =>
        (frame) =>
          run(frame, next),
      entry.tool.waitsFor ? awaitAnswer : execute,
    );
}

const composed = new WeakMap<Entry, Next>();

/** Takes a prepared call through the pipeline, between its start and end events. It never rejects. */
export function runCall(call: Call): Promise<Outcome> {
  const { entry, lineage, parent } = call;
  let layers = composed.get(entry);
  if (!layers) composed.set(entry, (layers = compose(CALL_LAYERS, entry)));
  const run = (): Promise<Outcome> => through(layers, frameOf(call));
  const outcome = isHeard(call) ? announced(call, run) : run();
  if (!parent) lineage.above?.follow(call, outcome);
  return outcome;
}

function runStep(step: Call): Promise<Outcome> {
  const { arguments: input } = step.request;
  return through(compose(STEP_LAYERS, step.entry), { ...frameOf(step), sent: input, input });
}

async function through(layers: Next, frame: Frame): Promise<Outcome> {
  try {
    return await layers(frame);
  } catch (thrown) {
    return refusalFrom(frame, thrown);
  }
}

const NESTING: Frame["nesting"] = {
  tools: (attempt) => nestedCallsOf(attempt, runCall),
  steps: (attempt) => stepsOf(attempt, runStep),
};

/** The frame of a call that has not entered the pipeline. */
export function frameOf(call: Call): Frame {
  return {
    ...call,
    nesting: NESTING,
    sent: undefined,
    input: undefined,
    parsed: undefined,
    repairs: [],
    fault: undefined,
  };
}

/** What a call would have to be approved with, for a framework that asks before it calls. This starts nothing. */
export async function approvalFor(call: Call): Promise<Demand | undefined> {
  const frame = await readCall(call);
  return frame && (await judge(frame)).demand;
}

/** The call with its arguments read and repaired, or nothing if it is going to be refused. This starts nothing. */
export async function readCall(call: Call): Promise<Frame | undefined> {
  if (call.refusal || call.request.truncated) return undefined;
  const frame = await withInput(frameOf(call), call.request.arguments);
  return frame.fault ? undefined : frame;
}
