import { restoreResult } from "../../journal/stored-result.js";
import { withinBudget } from "../../pipeline/budget.js";
import type { Call } from "../../pipeline/call.js";
import { budgetOf, callErrorOf, failure } from "../../pipeline/results.js";
import type { ContentPart } from "../../protocol/call.js";
import { fullTexts } from "../../protocol/full-text.js";
import { textOf, type ToolResult } from "../../protocol/result.js";
import type { Outcome } from "./messages.js";

/** Makes a worker's result the result of the call that was queued. */
export function adoptOutcome(call: Call, { result: stored, started, replayed, wasThrown }: Outcome): ToolResult {
  call.started = started;
  const restored = restoreResult(stored, call.callId, call.name);
  if (restored.status === "pending") {
    return failure(
      call,
      "approval_required",
      `The call to "${call.name}" needs approval on a worker, where nobody can be asked.`,
    );
  }
  const result = { ...restored, content: refit(restored.content, budgetOf(call)), ...(replayed && { replayed }) };
  if (result.status === "ok") return { ...result, repairs: [...call.repairs, ...result.repairs] };
  // What was thrown stays on the worker, so a policy of `false` throws the result's own error in its place.
  if (wasThrown && result.error.code === "outcome_unknown" && call.tool.policies.outcome_unknown === false) {
    call.hostError = callErrorOf(result);
  }
  return result;
}

/** The caller's budget may be smaller than the worker's. The cut starts from the whole text, so its notice is true. */
function refit(content: ContentPart[], budget: number): ContentPart[] {
  const text = fullTexts.get(content);
  if (text === undefined) return withinBudget(content, budget);
  if (textOf({ content }).length <= budget) return content;
  return withinBudget([{ type: "text", text }, ...content.filter((part) => part.type !== "text")], budget);
}
