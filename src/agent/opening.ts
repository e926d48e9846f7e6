import { isContent } from "../pipeline/content.js";
import { SetupError } from "../protocol/errors.js";
import { isRecord } from "../protocol/json.js";
import type { Message } from "../protocol/model.js";
import type { RunState } from "../protocol/run.js";
import type { StartEntry } from "./entries.js";

/** Checks what a run starts from. One bad message would fail every request of the run. */
export function openingOf(input: unknown, state?: unknown): StartEntry {
  const given = typeof input === "string" ? [{ role: "user", content: input }] : input;
  if (!Array.isArray(given)) throw new SetupError("A run starts from a string or a list of messages.");
  const messages = given.map(messageOf);
  if (!messages.some(({ role }) => role === "user")) throw new SetupError("A run's messages must hold a user message.");
  for (let index = 0; index <= messages.length; index++) checkPair(messages[index - 1], messages[index], index);
  return { type: "start", messages, state: state === undefined ? {} : stateOf(state) };
}

function messageOf(message: unknown, index: number): Message {
  if (isRecord(message)) {
    const { role, content } = message;
    if (role === "user" && typeof content === "string") return { role, content: [{ type: "text", text: content }] };
    const isAssistant = role === "assistant" && typeof message.text === "string" && Array.isArray(message.calls);
    const isTool = role === "tool" && Array.isArray(message.results);
    if (isAssistant || isTool || (role === "user" && isContent(content))) return message as Message;
  }
  throw new SetupError(
    `Message ${index} must be { role: "user", content }, { role: "assistant", text, calls } or { role: "tool", results }. A system prompt goes in the agent's instructions.`,
  );
}

function checkPair(before: Message | undefined, after: Message | undefined, index: number): void {
  const calls = before?.role === "assistant" ? before.calls : [];
  const results = after?.role === "tool" ? after.results : [];
  if (results.length > calls.length)
    throw new SetupError(`Message ${index} holds a result whose call is not in the message before it.`);
  if (results.length < calls.length || results.some(({ status }) => status === "pending")) {
    throw new SetupError(
      `Message ${index - 1} holds a call with no final result. If its run is paused, resume that run instead.`,
    );
  }
}

function stateOf(state: unknown): RunState {
  if (!isRecord(state)) throw new SetupError('The option "state" must be a JSON object.');
  try {
    return JSON.parse(JSON.stringify(state)) as RunState;
  } catch (cause) {
    throw new SetupError('The option "state" must be a JSON object, with no cycle or BigInt in it.', { cause });
  }
}
