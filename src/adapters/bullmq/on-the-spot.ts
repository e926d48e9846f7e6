import { answerIn, askPerson, decideIn, fitsSchemaOf, type Frame, type Outcome, rootOf } from "../../core.js";
import { requestOf } from "../../protocol/approval.js";
import { SetupError } from "../../protocol/errors.js";
import type { Pause } from "../../protocol/pause.js";

/** An `approver` or `answerer` cannot cross the queue. So the call pauses, is answered here, and is sent again. */
export async function sendUntilAnswered(call: Frame, send: () => Promise<Outcome>): Promise<Outcome> {
  const answered = new Set<string>();
  for (;;) {
    const outcome = await send();
    const before = answered.size;
    for (const pause of outcome.result.status === "pending" ? outcome.result.pauses : []) {
      if (answered.has(pause.id))
        throw new SetupError(`The answer to "${pause.name}" does not fit its schema. Give one that does.`);
      if (await reply(call, pause)) answered.add(pause.id);
    }
    if (answered.size === before) return outcome;
  }
}

/** Asks this process's `approver` or `answerer`, and gives whether either replied. */
async function reply(call: Frame, pause: Pause): Promise<boolean> {
  const { approver, answerer } = call.lineage;
  const { catalog } = rootOf(call);
  if (!catalog) return false;
  if (pause.kind === "approval") {
    if (!approver) return false;
    const decision = await askPerson(call, approver(requestOf(pause)));
    await decideIn(catalog, pause.id, typeof decision === "boolean" ? { approved: decision } : decision);
    return true;
  }
  const value = await askPerson(call, answerer?.(pause, fitsSchemaOf(pause)));
  if (value !== undefined) await answerIn(catalog, pause.id, value);
  return value !== undefined;
}
