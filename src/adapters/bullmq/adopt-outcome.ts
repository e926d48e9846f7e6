import {
  budgetOf,
  callErrorOf,
  failure,
  type Frame,
  type Outcome,
  refused,
  restoreResult,
  withinBudget,
  wroteBy,
} from "../../core.js";
import type { ContentPart } from "../../protocol/call.js";
import { fullTexts } from "../../protocol/full-text.js";
import { textOf } from "../../protocol/result.js";
import type { Ending } from "./messages.js";

/** Turns a worker's report into the outcome of the call that was queued. */
export function adoptEnding(frame: Frame, ending: Ending): Outcome {
  const { result: stored, started, replayed, wasThrown, pauses, isStopped, note } = ending;
  const restored = restoreResult(stored, frame.callId, frame.name);
  if (restored.status === "pending") {
    if (pauses) return { kind: "paused", result: { ...restored, pauses }, wrote: "no" };
    const message = `The call to "${frame.name}" needs approval on a worker, where nobody can be asked.`;
    return refused(failure(frame, "approval_required", message));
  }
  const result = { ...restored, content: refit(restored.content, budgetOf(frame)), ...(replayed && { replayed }) };
  const wrote = wroteBy(frame, result);
  const kind = isStopped ? "stopped" : started || replayed || wrote !== "no" ? "done" : "refused";
  if (result.status === "ok")
    return { kind, wrote, note, result: { ...result, repairs: [...frame.repairs, ...result.repairs] } };
  // What was thrown stays on the worker, so a policy of `false` throws the result's own error in its place.
  const isForHost =
    wasThrown && result.error.code === "outcome_unknown" && frame.tool.policies.outcome_unknown === false;
  return { kind, wrote, note, result, hostError: isForHost ? callErrorOf(result) : undefined };
}

/** The caller's budget may be smaller than the worker's. The cut starts from the whole text, so its notice is true. */
function refit(content: ContentPart[], budget: number): ContentPart[] {
  const text = fullTexts.get(content);
  if (text === undefined) return withinBudget(content, budget);
  if (textOf({ content }).length <= budget) return content;
  return withinBudget([{ type: "text", text }, ...content.filter((part) => part.type !== "text")], budget);
}
