import { actorOf, approvalFor, type Call, type Entry, type Relay, type StartOptions } from "../../core.js";
import type { ToolCall } from "../../protocol/call.js";
import { SetupError } from "../../protocol/errors.js";
import type { ErrorResult, OkResult } from "../../protocol/result.js";
import { ignore } from "../../protocol/waiting.js";
import { type Bridge, endingOf, runInFramework } from "./bridge.js";

/** Whether some call to this tool could need its caller's approval. */
export function mayAskCaller(entry: Entry): boolean {
  return hasCallersRule(entry) || Boolean(entry.guards?.policy.length);
}

/** Whether the tool's own `approval` is one that its caller may give. */
export function hasCallersRule({ tool }: Entry): boolean {
  return tool.approval !== undefined && tool.approval.from !== "reviewer";
}

/**
 * For frameworks that ask a person before they call the tool: whether this call would ask. It starts nothing, and it
 * decides nothing, since the pipeline applies the rule again and refuses a call that needed approval and lacks it.
 */
export async function wouldAsk(call: Call): Promise<boolean> {
  if (!mayAskCaller(call.entry) || call.lineage.approver) return false;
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
 * Runs a call whose caller cannot be asked anything midway. If the framework approved the call, `approvalIds` names
 * that approval, and is empty for a standing approval. An approval covers only the call itself, because the person
 * never saw its nested calls.
 */
export async function runWithoutAsking(
  bridge: Pick<Bridge<object>, "prepare">,
  request: ToolCall,
  options: StartOptions,
  approvalIds?: readonly string[],
): Promise<OkResult | ErrorResult> {
  const relay: Relay = {
    approve: (_pause, asker) => (approvalIds && asker.id === call.id ? { approved: true } : undefined),
  };
  const call = bridge.prepare(request, options, { ids: approvalIds, relay });
  return endingOf(call, await runInFramework(call, options));
}
