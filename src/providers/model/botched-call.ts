import { isRecord } from "../../protocol/json.js";
import type { ModelReply } from "../../protocol/model.js";
import { standInId } from "../wire/wire.js";

const LONGEST_DETAIL = 1000;

/** The finish reasons by which Gemini and Bedrock report a call that they could not read. Gateways pass them on. */
export const BOTCHED_ENDING: RegExp = /malformed_(function_call|tool_use)|unexpected_tool_call/i;

/**
 * A reply that tells the model of a call which the provider threw away. Its name and arguments are always the same,
 * so the agent sees one failing call and stops a model that keeps botching it.
 */
export function botchedReply(reason: string, text = ""): ModelReply {
  const unreadable =
    "Your last tool call could not be read, so nothing in that reply ran. " +
    "Call the tool again by its exact name, with JSON arguments that fit its schema. " +
    `The provider said: ${reason.slice(0, LONGEST_DETAIL)}`;
  return { text, calls: [{ id: standInId(0), name: "unreadable_call", arguments: "{}", unreadable }], finish: "stop" };
}

/** An error for a failure that came inside a response. Like a client's own errors, it keeps the server's body. */
export function reportedFailure(what: string, body: { message?: string } | null | undefined): Error {
  return Object.assign(new Error(`${what}: ${body?.message ?? "no reason was given"}`), { error: body });
}

/**
 * Groq and Ollama fail the whole request over an unreadable call. This makes that a reply, and rethrows other errors.
 */
export function recoverBotchedCall(error: unknown): ModelReply {
  // Clients put the server's body under `error`, and some under `error.error`.
  for (let body = error, depth = 0; isRecord(body) && depth < 3; body = body.error, depth++) {
    const { code, message, failed_generation: written } = body;
    const isBotched = code === "tool_use_failed" || String(message).startsWith("error parsing tool call");
    if (isBotched && !isRecord(body.error))
      return botchedReply(String(message) + (typeof written === "string" ? `\nYou wrote: ${written}` : ""));
  }
  throw error;
}
