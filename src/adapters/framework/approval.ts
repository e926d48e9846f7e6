import { deriveKey } from "../../journal/keys.js";
import { actorOf } from "../../pipeline/actor.js";
import type { Call } from "../../pipeline/call.js";
import { injectedForPolicy } from "../../pipeline/injected.js";
import { lineageOf } from "../../pipeline/lineage.js";
import type { StartOptions } from "../../pipeline/options.js";
import { within } from "../../pipeline/waiting.js";
import type { Approver } from "../../protocol/approval.js";
import type { ToolCall } from "../../protocol/call.js";
import { CallError, SetupError } from "../../protocol/errors.js";
import type { Bridge } from "./bridge.js";

/**
 * For frameworks that ask a person before they call the tool: whether this call would ask. It starts nothing, and it
 * decides nothing, since the pipeline applies the rule again and refuses a call that needed approval and lacks it.
 */
export async function wouldAsk(call: Call): Promise<boolean> {
  const { approval, reader } = call.tool;
  if (call.refusal || !approval || call.lineage.approver) return false;
  const applyRule = async (): Promise<boolean> => {
    const reading = await reader.read(call.request.arguments, call.entry.settings);
    return reading.ok && (await approval(reading.value, injectedForPolicy(call))) !== false;
  };
  // What fails here fails again in the pipeline, which knows how to report it.
  const asks = await within(applyRule(), [], call.patience).catch(() => false);
  if (asks) actorOfPause(call);
  return asks;
}

export function actorOfPause(call: Call): string {
  return actorOf(call, `The pause for approval of "${call.name}"`);
}

export function anotherActor(call: Call): SetupError {
  const fix = "Resume it with the context of the caller whose call it is.";
  return new SetupError(`The paused call to "${call.name}" belongs to another actor. ${fix}`);
}

/** Records the call under ids that the framework made unique. The first actor to use them owns them. */
export function useFrameworkKey(call: Call, ids: readonly (string | number)[]): Call {
  if (call.refusal) return call;
  actorOfPause(call);
  call.key = deriveKey("framework", ...ids);
  call.keyed = true;
  return call;
}

/**
 * Prepares a call that cannot pause midway. `approvalIds` names the framework's approval of it, if it has one.
 * It is empty for a standing approval. Either covers the call itself and not its siblings, which the person never saw.
 */
export function prepareUnpausable(
  bridge: Pick<Bridge<object>, "prepare" | "options">,
  request: ToolCall,
  options: StartOptions,
  approvalIds?: readonly string[],
): Call {
  const onTheSpot = lineageOf(bridge.options).approver;
  const approver: Approver = (asked) => {
    if (approvalIds && !call.started) return true;
    if (onTheSpot) return onTheSpot(asked);
    const message = `The call to "${asked.name}" needs approval and nobody can be asked, so it did not run.`;
    throw new CallError("approval_required", message);
  };
  const call = bridge.prepare(request, { ...options, approver });
  return approvalIds?.length ? useFrameworkKey(call, approvalIds) : call;
}
