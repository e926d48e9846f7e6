import { canonicalJson } from "../../protocol/canonical-json.js";
import { copyData } from "../../protocol/copy.js";
import { fullTexts } from "../../protocol/full-text.js";
import { isRecord } from "../../protocol/json.js";
import type { ToolResult } from "../../protocol/result.js";
import { Stop, within } from "../../protocol/waiting.js";
import { textLength, withinBudget } from "../budget.js";
import { isContent } from "../content.js";
import type { Frame, Gate, Layer, Next } from "../frame.js";
import { contextOf } from "../guards.js";
import { type Outcome, refused } from "../outcome.js";
import {
  budgetOf,
  denied,
  failure,
  failureFrom,
  hostErrorIn,
  isA,
  refusalFrom,
  unknownAfter,
  withCause,
  withCompleted,
  withUntrusted,
} from "../results.js";
import { withInput } from "./arguments.js";

/** Takes a call through the toolbox's middleware, and holds what that gives back to the truth about what ran. */
export const applyMiddleware: Layer = {
  appliesTo: ({ middleware }) => middleware.length > 0,
  async run(arrived, next) {
    const gate: Gate = { isShut: false, hasStarted: false };
    const frame = { ...arrived, gate };
    const passes = new Passes(next);
    try {
      const result = await within(enter(frame, 0, passes), frame.lineage.signals, Infinity);
      // Middleware that rebuilds a result has not made its words any safer.
      return afterAnswer(frame, withUntrusted(result, passes.outcome?.result.untrusted), passes.outcome);
    } catch (thrown) {
      // The layers inside stop at the same signal, and know better than this one how far the call got.
      // A value is not given out, though, since middleware has not seen it through.
      const inner = isA(Stop, thrown) ? await passes.latest : undefined;
      if (inner && inner.result.status !== "ok") return inner;
      return afterThrow(frame, thrown, passes.outcome);
    } finally {
      gate.isShut = true;
      if (arrived.gate && gate.hasStarted) arrived.gate.hasStarted = true;
    }
  },
};

async function enter(frame: Frame, depth: number, passes: Passes): Promise<ToolResult> {
  const { id, callId, name, tool, entry, lineage, isReplay: replay = false } = frame;
  const middleware = entry.middleware[depth];
  if (!middleware) return (await passes.run(frame)).result;
  const context = contextOf(frame);
  const { tags, metadata } = lineage;
  // A copy, so that a change made in place is seen as a change, and validated.
  const view = { id, callId, name, effect: tool.effect, input: copyData(frame.input), context, tags, metadata, replay };

  let given = 0;
  let turn: Promise<unknown> | undefined;
  const pass = async ({ input }: { input: unknown }): Promise<ToolResult> => {
    try {
      const changed = await withChange(frame, input);
      const result = changed.fault ? passes.note(changed.fault).result : await enter(changed, depth + 1, passes);
      given = textLength(result.content);
      return result;
    } catch (thrown) {
      return passes.note(afterThrow(frame, thrown, passes.outcome)).result;
    }
  };
  // Middleware may call `next` twice at once, and the passes must not overlap.
  const next = (call: { input: unknown } = view): Promise<ToolResult> => {
    const mine = turn?.then(() => pass(call)) ?? pass(call);
    turn = mine;
    return mine;
  };
  return checked(frame, await middleware(view, next), given);
}

async function withChange(frame: Frame, input: unknown): Promise<Frame> {
  const isChanged = canonicalJson(input) !== canonicalJson(frame.input);
  if (frame.isReplay) return frame;
  if (isChanged && frame.isEdited) {
    return { ...frame, fault: refused(denied(frame, "Its input was changed after a reviewer had edited it.")) };
  }
  // A function that ran in an earlier pass may have changed the value that it was given.
  return isChanged || frame.gate?.hasStarted ? withInput(frame, input) : frame;
}

/** Middleware may call `next` again, as to retry. A write that has started is not repeated. */
class Passes {
  latest: Promise<Outcome> | undefined;
  /** How the latest pass ended, once it has. */
  outcome: Outcome | undefined;

  constructor(private readonly next: Next) {}

  async run(frame: Frame): Promise<Outcome> {
    if (frame.gate?.isShut) return refused(failure(frame, "aborted", `The call to "${frame.name}" had already ended.`));
    const earlier = this.latest && (await this.latest);
    if (earlier && (earlier.kind === "paused" || (earlier.kind === "done" && frame.tool.effect === "write"))) {
      return { ...earlier, result: { ...earlier.result, replayed: true } };
    }
    this.outcome = undefined;
    this.latest = this.next(frame).catch((thrown: unknown) => refusalFrom(frame, thrown));
    return (this.outcome = await this.latest);
  }

  /** A refusal between two middlewares says nothing of a pass that came before it. */
  note(outcome: Outcome): Outcome {
    this.outcome ??= outcome;
    return outcome;
  }
}

/** Whether the call may have changed anything. With no `inner`, a pass may still be on its way. */
function mayHaveWritten({ tool, gate }: Frame, inner: Outcome | undefined): boolean {
  return inner ? inner.wrote !== "no" : tool.effect !== "read" && gate?.hasStarted === true;
}

function afterThrow(frame: Frame, thrown: unknown, inner: Outcome | undefined): Outcome {
  if (!mayHaveWritten(frame, inner)) return refusalFrom(frame, thrown);
  const result = failureFrom(frame, thrown, "may have written");
  // A `ToolError` would say that nothing has changed.
  const told = result.error.code === "outcome_unknown" ? withCompleted(frame, result) : withheld(frame, thrown);
  return {
    kind: inner?.kind === "paused" ? "refused" : "done",
    result: told,
    wrote: "unknown",
    hostError: hostErrorIn(thrown),
  };
}

function afterAnswer(frame: Frame, result: ToolResult, inner: Outcome | undefined): Outcome {
  const wrote = inner?.wrote ?? (mayHaveWritten(frame, inner) ? "unknown" : "no");
  if (result.status === "pending") return { ...inner, kind: "paused", result, wrote };
  const isInner =
    result.status === "error" && inner?.result.status === "error" && inner.result.error.code === result.error.code;
  if (result.status === "ok" || isInner) return { ...inner, kind: isInner ? inner.kind : "done", result, wrote };
  if (wrote === "no") return { ...refused(result), hostError: inner?.hostError };
  const told = result.error.code === "outcome_unknown" ? result : withheld(frame, new Error(result.error.message));
  return {
    kind: inner?.kind === "paused" ? "refused" : "done",
    result: told,
    wrote: "unknown",
    hostError: inner?.hostError,
  };
}

function withheld(frame: Frame, cause: unknown): ToolResult {
  return withCause(unknownAfter(frame, "started, but its result was withheld"), cause);
}

/** `given` is the length of the text that the middleware got from `next`. */
function checked(frame: Frame, result: unknown, given: number): ToolResult {
  if (!isResult(result)) throw new TypeError("Middleware must return a result, such as the one that next(call) gives.");
  // Text that was cut fills the budget. A second cut would take off its notice, and whatever was wrapped around it.
  const room = budgetOf(frame) + (given > budgetOf(frame) ? given : 0);
  const content = fullTexts.has(result.content) ? result.content : withinBudget(result.content, room);
  const named = { ...result, callId: frame.callId, name: frame.name, content };
  return named.status === "pending" ? { ...named, pauses: named.pauses ?? [] } : named;
}

function isResult(value: unknown): value is ToolResult {
  if (!isRecord(value)) return false;
  if (value.status === "pending") return isRecord(value.approval) && Array.isArray(value.content);
  const isFinal = value.status === "ok" || (value.status === "error" && isRecord(value.error));
  return isFinal && isContent(value.content) && value.content.length > 0;
}
