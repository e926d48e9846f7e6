import { newApproval, stamp } from "../../journal/approvals.js";
import type { StoredApproval } from "../../journal/records.js";
import { type Approver, requestOf } from "../../protocol/approval.js";
import { copyData } from "../../protocol/copy.js";
import { canonicalJson } from "../../protocol/canonical-json.js";
import type { ToolResult } from "../../protocol/result.js";
import { actorOf } from "../actor.js";
import type { Attempt } from "../attempt.js";
import type { Call } from "../call.js";
import { denialOf, deniedForChangedInput } from "../denial.js";
import { injectedForPolicy } from "../injected.js";
import { recordOf, write } from "../ledger.js";
import { failure, pending } from "../results.js";
import { within } from "../waiting.js";
import { consultRecord } from "./key.js";

type Outcome = ToolResult | undefined;

export function askApproval(call: Call): Promise<Outcome> | undefined {
  // A decision binds even where the rule that asked for it would no longer ask.
  const asked = call.knownFamily?.approvals.find(({ path }) => path === call.path);
  if (asked) return obey(call, asked);
  if (!call.tool.approval) return undefined;
  const answer = call.tool.approval(call.parsed, injectedForPolicy(call));
  // With no wait, so that the call keeps its place in the line for a lock.
  return answer === false ? undefined : ask(call, answer);
}

async function ask(call: Call, answer: unknown): Promise<Outcome> {
  const { signals, approver } = call.lineage;
  const isNeeded = await within(
    Promise.resolve(answer),
    signals,
    call.patience,
    "its approval rule, so it did not run",
  );
  // A rule that forgot to return must not wave the call through.
  if (isNeeded === false) return undefined;
  if (!approver && !canPause(call)) {
    return failure(
      call,
      "approval_required",
      `The call to "${call.name}" needs approval and nobody can be asked, so it did not run.`,
    );
  }

  if (!approver) actorOf(call, `The pause for approval of "${call.name}"`);
  const approval = newApproval(call.root.key, call.path, call.name, copyData(call.input));
  if (approver) approval.decision = await askOnTheSpot(approver, approval, signals);
  call.family.approvals.push(approval);
  return obey(call, approval);
}

async function askOnTheSpot(
  approver: Approver,
  approval: StoredApproval,
  signals: readonly AbortSignal[],
): Promise<StoredApproval["decision"]> {
  const answer = await within(Promise.resolve(approver(copyData(requestOf(approval)))), signals, Infinity);
  return stamp(typeof answer === "boolean" ? { approved: answer } : answer);
}

/** The attempts that a pause of this call would rise through. */
function attemptsAbove(call: Call): Attempt[] {
  const { above } = call.lineage;
  return above && call.root !== call ? [above, ...attemptsAbove(above.call)] : [];
}

function canPause(call: Call): boolean {
  return (
    call.store !== undefined &&
    attemptsAbove(call).every(({ over, call: parent }) => !over && parent.started && !parent.tool.once)
  );
}

async function obey(call: Call, approval: StoredApproval): Promise<Outcome> {
  const isSameInput = canonicalJson(approval.input) === canonicalJson(call.input);
  const denial = isSameInput ? denialOf(call, approval) : deniedForChangedInput(call);
  if (denial) return call.keyed ? keep(call, denial) : denial;
  if (approval.decision) return undefined;

  if (call.root === call) return keep(call, pending(call, approval));
  for (const attempt of attemptsAbove(call)) attempt.pausedBy ??= approval;
  return pending(call, approval);
}

/** Stores a denial or a pause, unless a racing call has got to the key first. */
async function keep(call: Call, result: ToolResult): Promise<Outcome> {
  const isPause = result.status === "pending";
  call.hasPaused ||= isPause;
  const writing = isPause ? write(call, "waiting", recordOf(call)) : write(call, "finished", recordOf(call, result));
  if (await writing) return result;
  return (await consultRecord(call)) ?? askApproval(call);
}
