import { deriveKey } from "../../journal/keys.js";

/** The key of the record of a call in a turn. */
export function callKeyOf(runId: string, step: number, position: number): string {
  return deriveKey(runId, step, position);
}

/** The id of a turn's user message, or with a step that of the model's reply. No other message of the thread has it. */
export function messageIdOf(runId: string, step?: number): string {
  const turn = runId.slice(-16);
  return step === undefined ? turn : `${turn}-${step}`;
}

/** An id that no other call of the thread has, which a model's own ids do not promise. */
export function toolCallIdOf(runId: string, step: number, position: number): string {
  return `${messageIdOf(runId, step)}-${position}`;
}
