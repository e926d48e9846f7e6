import type { ContentPart, ToolCall } from "../../protocol/call.js";
import { isRecord } from "../../protocol/json.js";
import type { ModelReply } from "../../protocol/model.js";
import type { ToolResult } from "../../protocol/result.js";
import type { ToolSpec } from "../../protocol/spec.js";
import type { SentSchema } from "../dialect/dialect.js";
import type { Catalog } from "../wire/catalog.js";
import {
  accepting,
  type Accepts,
  dataUrl,
  flaggedText,
  isPicture,
  mediaOf,
  NO_MEDIA,
  resultParts,
} from "../wire/content.js";
import { isNormalEnd, isTokenLimit, statedReason } from "../wire/finish-reasons.js";
import { isWholeArguments } from "../wire/json-text.js";
import { withoutRepeats } from "../wire/repeats.js";
import { markCutOff, notAReply, standInId, type Wire } from "../wire/wire.js";
import { OPENAI_MEDIA, openaiCatalog, type OpenAIOptions } from "./rules.js";

export type ChatTool = {
  type: "function";
  function: { name: string; description?: string; parameters: SentSchema; strict: boolean };
};

export type ChatCall = { id?: string; type?: string; function?: { name?: string; arguments?: string | object } };
export type ChatMessage = {
  role?: string;
  content?: unknown;
  refusal?: string | null;
  tool_calls?: readonly ChatCall[] | null;
};
export type ChatChoice = { message: ChatMessage; finish_reason?: string | null; native_finish_reason?: string | null };

/** A whole response, one of its choices, or the assistant message alone. */
export type ChatReply = { choices: readonly ChatChoice[] } | ChatChoice | ChatMessage;

type ChatPart =
  | { type: "text"; text: string }
  | { type: "image_url"; image_url: { url: string } }
  | { type: "input_audio"; input_audio: { data: string; format: "wav" | "mp3" } }
  | { type: "file"; file: { filename: string; file_data: string } };

export type ChatResult =
  { role: "tool"; tool_call_id: string; content: string } | { role: "user"; content: ChatPart[] };

/** Tools for OpenAI's Chat Completions, and for the many servers that speak it. */
export function openaiChat(
  specs: readonly ToolSpec[],
  options: OpenAIOptions = {},
): Wire<ChatTool, ChatReply, ChatResult> {
  const catalog = openaiCatalog("chat", specs, options);
  return {
    tools: chatTools(catalog, options),
    notes: catalog.notes,
    calls(reply) {
      const { message, finish } = readChoice(reply);
      return markCutOff(chatCalls(message, catalog), finish !== "stop");
    },
    results: (results) => chatResults(results, chatAccepts(options)),
  };
}

export function chatTools(catalog: Catalog, { dialect }: OpenAIOptions): ChatTool[] {
  return catalog.entries.map(({ name, description, schema, strict, extras }) => ({
    type: "function",
    function: {
      ...extras,
      name,
      ...(description && { description }),
      parameters: schema,
      // Some gateways refuse `strict` even when it is false. The released type requires the key, hence the cast.
      ...((strict || dialect !== "plain") && { strict }),
    } as ChatTool["function"],
  }));
}

/** `reasons` is what the server, and any provider behind it, said of how the reply ended. */
export function readChoice(reply: ChatReply): { message: ChatMessage; finish: ModelReply["finish"]; reasons: string } {
  const choice: unknown = isRecord(reply) && "choices" in reply ? chosen(reply.choices ?? []) : reply;
  const message: unknown = isRecord(choice) && "message" in choice ? choice.message : choice;
  if (!isRecord(message) || !("tool_calls" in message || "content" in message || message.role === "assistant")) {
    throw notAReply("OpenAI Chat", "its assistant message");
  }
  if (!Array.isArray(message.tool_calls ?? []))
    throw notAReply("OpenAI Chat", `a message whose "tool_calls" is a list`);
  // A message alone does not say how it ended, so it is taken as whole.
  const ending = message === choice ? { finish_reason: "stop" } : (choice as Omit<ChatChoice, "message">);
  const reasons = [...new Set([ending.finish_reason, ending.native_finish_reason])].filter(Boolean).join(", ");
  // A gateway may say "tool_calls" of any reply that has calls, and keep the real reason beside it.
  const reason = isTokenLimit(ending.native_finish_reason) ? "length" : statedReason(ending.finish_reason);
  return { message, finish: finishOf(message, reason), reasons };
}

/** The first choice that has calls. Some gateways put the words in one choice and the calls in the next. */
function chosen(choices: readonly ChatChoice[]): ChatChoice {
  if (!Array.isArray(choices as unknown)) throw notAReply("OpenAI Chat", `a response whose "choices" is a list`);
  const [first = { message: { content: null } }] = choices;
  const calling = choices.find((choice) => choice?.message?.tool_calls?.length) ?? first;
  if (calling === first) return first;
  const content = calling.message.content || first.message?.content;
  return {
    ...calling,
    finish_reason: calling.finish_reason || first.finish_reason,
    message: { ...calling.message, content },
  };
}

function finishOf(message: ChatMessage, reason: string): ModelReply["finish"] {
  if (message.refusal || reason === "content_filter") return "refused";
  if (!isNormalEnd(reason) && reason !== "") return "truncated";
  if (reason !== "" && !/sequence/i.test(reason)) return "stop";
  // If the finish reason is missing, or could have cut a call short, the reply's own text must show that it is whole.
  const calls = functionCalls(message);
  const isWhole = calls.every((call) => isWholeArguments(call.function?.arguments));
  return isWhole && (calls.length > 0 || chatText(message.content) !== "") ? "stop" : "truncated";
}

/** The words in a message's content, which some servers send as a list of parts. */
export function chatText(content: unknown): string {
  if (Array.isArray(content))
    return content.map((part) => (isRecord(part) && part.type === "text" ? chatText(part.text) : "")).join("");
  return typeof content === "string" ? content : "";
}

/** A call of another type is to a tool that the host added beside ours, and is the host's to answer. */
export function functionCalls(message: ChatMessage): ChatCall[] {
  const calls = (message.tool_calls ?? []).filter((call) => isRecord(call) && (call.type || "function") === "function");
  return withoutRepeats(calls, (call) => ({ id: call.id, ...call.function }));
}

export function chatCalls(message: ChatMessage, catalog: Catalog): ToolCall[] {
  return functionCalls(message).map((call, index) =>
    catalog.restore(call.id || standInId(index), call.function?.name, call.function?.arguments),
  );
}

export function chatAccepts({ media = true, hearsAudio = false }: OpenAIOptions): Accepts {
  const audio = accepting(/^audio\/(wav|x-wav|mpeg|mp3)$/, 20);
  return media ? (part) => OPENAI_MEDIA(part) || (hearsAudio && audio(part)) : NO_MEDIA;
}

export function chatPart(part: ContentPart): ChatPart {
  if (part.type === "text") return part;
  if (isPicture(part.mediaType)) return { type: "image_url", image_url: { url: dataUrl(part) } };
  if (!part.mediaType.startsWith("audio/"))
    return { type: "file", file: { filename: "file.pdf", file_data: dataUrl(part) } };
  return {
    type: "input_audio",
    input_audio: { data: part.data, format: part.mediaType.endsWith("wav") ? "wav" : "mp3" },
  };
}

/** A tool message holds only text, and nothing may come between two of them, so media follows in one user message. */
export function chatResults(results: readonly ToolResult[], accepts: Accepts): ChatResult[] {
  const attached: ChatPart[] = [];
  const messages = results.map((result): ChatResult => {
    const parts = resultParts(result, accepts);
    const media = mediaOf(parts);
    if (media.length > 0) attached.push({ type: "text", text: `The result of tool call ${result.callId} holds:` });
    for (const part of media) attached.push(chatPart(part));
    const content = flaggedText(result, parts) || "The result is attached to the next user message.";
    return { role: "tool", tool_call_id: result.callId, content };
  });
  return attached.length > 0 ? [...messages, { role: "user", content: attached }] : messages;
}
