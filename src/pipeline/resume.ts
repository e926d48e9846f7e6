import { requireApproval } from "../journal/approvals.js";
import { actorOf } from "./actor.js";
import type { Call } from "./call.js";
import type { Catalog } from "./catalog.js";
import type { StartOptions } from "./options.js";
import { checkNeeds, prepareCall } from "./prepare.js";
import { SetupError } from "../protocol/errors.js";

/** The call that an approval belongs to, ready to go through the pipeline again. */
export async function prepareResume(catalog: Catalog, approvalId: string, options: StartOptions): Promise<Call> {
  const { stored, record } = await requireApproval(catalog.store, approvalId);
  if (!catalog.entries.has(record.name)) {
    throw new SetupError(
      `Approval ${approvalId} is for tool "${record.name}", which this toolbox lacks. Resume it on the one that it paused in.`,
    );
  }
  const request = {
    id: record.callId,
    name: record.name,
    arguments: (record.pause?.arguments ?? record.input) as object,
  };
  const call = prepareCall(catalog, request, options);
  if (actorOf(call, "A resume") !== record.actor) {
    throw new SetupError(
      `Approval ${approvalId} belongs to another actor. Resume it with the context of the caller whose call it is.`,
    );
  }
  call.key = stored.key;
  call.keyed = true;
  call.resumed = true;
  return checkNeeds(call);
}
