import { actorOf, approvalFor, type Call, type Relay, type StartOptions } from "../../core.js";
import type { ToolCall } from "../../protocol/call.js";
import { SetupError } from "../../protocol/errors.js";
import { ignore } from "../../protocol/waiting.js";
import type { Bridge } from "./bridge.js";

/**
 * For frameworks that ask a person before they call the tool: whether this call would ask. It starts nothing, and it
 * decides nothing, since the pipeline applies the rule again and refuses a call that needed approval and lacks it.
 */
export async function wouldAsk(call: Call): Promise<boolean> {
  if ((!call.tool.approval && !call.guards?.policy.length) || call.lineage.approver) return false;
  // What fails here fails again in the pipeline, which knows how to report it.
  const request = await approvalFor(call).catch(ignore);
  const asks = request !== undefined && request.from !== "reviewer";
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

/**
 * Prepares a call that cannot pause midway. `approvalIds` names the framework's approval of it, if it has one.
 * It is empty for a standing approval. Either covers the call itself and not its nested calls, which the person never saw.
 */
export function prepareUnpausable(
  bridge: Pick<Bridge<object>, "prepare">,
  request: ToolCall,
  options: StartOptions,
  approvalIds?: readonly string[],
): Call {
  const relay: Relay = {
    approve: (_request, asker) => (approvalIds && asker.id === call.id ? { approved: true } : undefined),
  };
  const call = bridge.prepare(request, options, { ids: approvalIds, relay });
  return call;
}
