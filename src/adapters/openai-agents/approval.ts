import type { Agent, protocol, RunContext } from "@openai/agents";
import { type Call, deriveKey } from "../../core.js";
import { secretId } from "../../protocol/ids.js";
import { actorOfPause, anotherActor } from "../framework/approval.js";
import { sdk } from "./sdk.js";

// The SDK knows an approval only by its call's id, which providers reuse, and a run has no id. So each request for
// approval leaves a mark, with an id of its own and a digest of its actor, where a saved RunState keeps it: among the
// run's approvals, under a name that no tool has.

function markName({ name, callId }: Call): string {
  return `toolhaft_${deriveKey(name, callId)}`;
}

function markOf(run: RunContext, call: Call): string | undefined {
  const approved = run.toJSON().approvals[markName(call)]?.approved;
  return Array.isArray(approved) ? approved[0] : undefined;
}

function actorDigest(call: Call, id: string): string {
  return deriveKey(id, actorOfPause(call));
}

export function markApproval(run: RunContext, agent: Agent, call: Call): void {
  if (markOf(run, call)) return;
  const { RunToolApprovalItem } = sdk("toOpenAIAgents()");
  const id = secretId();
  const callId = `${id}-${actorDigest(call, id)}`;
  run.approveTool(
    new RunToolApprovalItem({ type: "function_call", name: markName(call), callId, arguments: "{}" }, agent),
  );
}

/** What names the approval of this call, if it has one. */
export function approvalIdsOf(
  run: RunContext,
  call: Call,
  item: protocol.FunctionCallItem | undefined,
): string[] | undefined {
  if (!item || call.refusal || !run.isToolApproved({ toolName: item.name, callId: item.callId })) return undefined;
  const [id, digest] = markOf(run, call)?.split("-") ?? [];
  if (id === undefined) {
    // The SDK asked without consulting us: `alwaysApprove` was given, or the arguments are no object.
    const isStanding = run.toJSON().approvals[item.name]?.approved === true;
    return isStanding ? [] : ["openai-agents", actorOfPause(call), item.id ?? "", item.callId, item.arguments];
  }
  if (digest !== actorDigest(call, id)) throw anotherActor(call);
  return ["openai-agents", id, item.arguments];
}
