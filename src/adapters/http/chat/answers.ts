import { answerIn, answerWithErrorIn, type AskedPause, decideIn, type Inventory } from "../../../core.js";
import { SetupError } from "../../../protocol/errors.js";
import { isRecord } from "../../../protocol/json.js";
import type { PostedPart } from "./posted.js";
import { publicIdOf, type UiTurn } from "./ui-messages.js";

const LONGEST_REASON = 2000;

/**
 * Stores the caller's answers, and gives whether one of them belongs to a call that has yet to go on. An answer can
 * reach only a pause that this thread put to its caller, and the first answer stands.
 */
export async function takeAnswers(box: Inventory, turns: UiTurn[], answers: PostedPart[]): Promise<boolean> {
  const asked = new Map(turns.flatMap((turn) => [...turn.asked]));
  let isAnyAwaited = false;
  for (const part of answers) {
    const found = asked.get(part.toolCallId as string);
    if (!found || found.isCallOver) continue;
    asked.delete(part.toolCallId as string);
    isAnyAwaited = true;
    if (found.pause.isOpen) await take(box, found.pause, part).catch(unlessRefused);
  }
  return isAnyAwaited;
}

/** An answer that is late or does not fit changes nothing. The stream then shows the part as it stands. */
function unlessRefused(thrown: unknown): void {
  if (!(thrown instanceof SetupError)) throw thrown;
}

async function take(
  box: Inventory,
  pause: AskedPause,
  { toolCallId, state, approval, output, errorText }: PostedPart,
): Promise<void> {
  const { id, kind, name, actor: by } = pause;
  if (kind === "approval") {
    if (!isRecord(approval) || approval.id !== publicIdOf(pause, toolCallId as string)) return;
    return decideIn(box, id, { approved: approval.approved as boolean, reason: reasonOf(approval.reason), by });
  }
  if (state === "output-error") {
    const message = reasonOf(errorText) ?? `The user's application gave no answer to "${name}".`;
    return answerWithErrorIn(box, id, { code: "tool_error", message }, by);
  }
  if (state !== "output-available") return;
  if (kind === "question") return answerIn(box, id, output, { by });

  // A person can correct a bad answer. A program would give the same one again, for ever, so its call ends.
  const checker = pause.isNested ? undefined : box.entries.get(name)?.tool.output;
  const fits = (await checker?.check(output))?.ok !== false;
  if (fits && (await answerIn(box, id, output, { by }).then(() => true, unlessRefused))) return;
  const message = `Tool "${name}" did run, but its result does not match its output schema.`;
  return answerWithErrorIn(box, id, { code: "invalid_output", message }, by);
}

function reasonOf(text: unknown): string | undefined {
  return (typeof text === "string" && text.trim().slice(0, LONGEST_REASON).toWellFormed()) || undefined;
}
