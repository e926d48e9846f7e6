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

/** How Groq, Ollama, llama.cpp and Bedrock word it. A gateway quotes these words inside an error of its own. */
const BOTCHED_ERROR =
  /tool_use_failed|error parsing tool call|failed to parse tool call|invalid sequence as part of ToolUse/i;

/** Some servers fail the whole request over an unreadable call. This makes that a reply, and rethrows other errors. */
export function recoverBotchedCall(error: unknown): ModelReply {
  // Clients put the server's body under `error`, some under `error.error`, and the AI SDK under `data.error`.
  let body = isRecord(error) && isRecord(error.data) && isRecord(error.data.error) ? error.data : error;
  for (let depth = 0; depth < 2 && isRecord(body) && isRecord(body.error); depth++) body = body.error;
  const {
    code,
    message,
    metadata,
    failed_generation: written,
  } = isRecord(body) ? body : ({} as Record<string, unknown>);
  const said = [message, isRecord(metadata) && metadata.raw].filter((each) => typeof each === "string").join(": ");
  if (code !== "tool_use_failed" && !BOTCHED_ERROR.test(said)) throw error;
  return botchedReply(said + (typeof written === "string" ? `\nYou wrote: ${written}` : ""));
}
