import type { ModelRequest } from "../../protocol/model.js";
import { textOf } from "../../protocol/result.js";
import { argumentsText, type AssistantTurn, type HistoryRules, turnsOf } from "../model/history.js";
import type { Catalog } from "../wire/catalog.js";
import { mediaOf, sendable } from "../wire/content.js";
import { isNotText } from "./chat-stream.js";
import { chatAccepts, type ChatCall, type ChatMessage, chatPart, chatResults, functionCalls } from "./chat-wire.js";
import type { OpenAIOptions } from "./rules.js";

export type ChatHistoryOptions = OpenAIOptions & {
  model: string;
  /** Which server's rules to follow when sending the conversation. The default is guessed from the model's name. */
  server?: "standard" | "mistral" | "deepseek";
};

/** What is kept of a reply, to send it back as it came. */
export type State = {
  /** The message's fields beyond its text, such as `reasoning_content`. */
  fields: Record<string, unknown>;
  calls: ChatCall[];
  /** Servers that write `""` for no text may refuse `null`, and the other way round. */
  noText?: "" | null;
  /** The parts of its content that are not text, such as Mistral's thinking. */
  parts?: object[];
};

// A response has these, and a request does not take them back.
const NOT_REPLAYED = /^(role|content|tool_calls|refusal|annotations|audio|function_call|executed_tools|index)$/;

export const SERVERS: Readonly<Record<NonNullable<ChatHistoryOptions["server"]>, RegExp>> = {
  mistral: /mistral|mixtral|codestral|devstral|magistral|ministral|pixtral|voxtral/i,
  // This leaves out the distilled models. Other servers host them, and refuse the fields that DeepSeek's API demands.
  deepseek: /deepseek-(chat|reasoner|flash|pro|v\d)/i,
  standard: /^/,
};

function serverOf({ server, model }: ChatHistoryOptions): string | undefined {
  return server ?? Object.entries(SERVERS).find(([, models]) => models.test(model))?.[0];
}

export function chatHistoryRules(options: ChatHistoryOptions): HistoryRules {
  const isMistral = serverOf(options) === "mistral";
  return {
    format: "openai-chat",
    model: options.model,
    takesId: (id, own) => (isMistral ? /^[a-zA-Z\d]{9}$/.test(id) : own || id.length <= 40),
  };
}

export function stateOf(message: ChatMessage): State {
  const { content } = message;
  const fields = Object.entries(message).filter(([field, value]) => value != null && !NOT_REPLAYED.test(field));
  return {
    fields: Object.fromEntries(fields),
    calls: functionCalls(message),
    ...(content !== undefined && { noText: content === null ? null : "" }),
    ...(Array.isArray(content) && { parts: content.filter(isNotText) }),
  };
}

export function chatMessages(
  { system, messages }: ModelRequest,
  catalog: Catalog,
  options: ChatHistoryOptions,
): object[] {
  const server = serverOf(options);
  const turns = turnsOf<State>(messages, chatHistoryRules(options));
  // A server that needs its reasoning sent back needs the field on every reply, even one that had no reasoning.
  const reasons =
    server === "deepseek" ||
    (!options.server && turns.some((turn) => turn.role === "assistant" && turn.state?.fields.reasoning_content));
  const fromTools = chatAccepts({
    ...options,
    hearsAudio: options.hearsAudio ?? /audio|omni|voxtral|gemini/i.test(options.model),
  });
  // Assume that the model accepts audio which the user attached, unless it is an OpenAI model known to refuse it.
  const fromUser = chatAccepts({
    ...options,
    hearsAudio: options.hearsAudio ?? !/^(gpt-|o\d)(?!.*audio)/.test(options.model),
  });
  const noText = options.dialect === "plain" ? "" : null;

  const sent = turns.flatMap((turn): { role: string; content: unknown }[] => {
    if (turn.role === "assistant") {
      const reply = { ...(reasons && { reasoning_content: "" }), ...assistantMessage(turn, catalog, noText) };
      return [reply, ...chatResults(turn.results, fromTools)];
    }
    const content = sendable(turn.content, fromUser);
    return [{ role: "user", content: mediaOf(content).length > 0 ? content.map(chatPart) : textOf({ content }) }];
  });
  // Mistral refuses a user's message straight after a tool's.
  const ordered = sent.flatMap((message, at) =>
    server === "mistral" && message.role === "user" && sent[at - 1]?.role === "tool"
      ? [{ role: "assistant", content: "I have the results." }, message]
      : [message],
  );
  return system ? [{ role: "system", content: system }, ...ordered] : ordered;
}

function assistantMessage(
  { text, calls, state }: AssistantTurn<State>,
  catalog: Catalog,
  usualNoText: "" | null,
): { role: string; content: unknown } {
  const tool_calls = calls.map((call, position) => {
    const {
      index: _index,
      function: made = call,
      ...rest
    }: ChatCall & { index?: number } = state?.calls[position] ?? {};
    const sent = { name: catalog.sentName(made.name ?? ""), arguments: argumentsText(made.arguments) };
    return { ...rest, id: call.id, type: "function", function: sent };
  });
  const { fields, parts = [], noText = usualNoText } = state ?? {};
  const content = parts.length > 0 ? [...parts, ...(text ? [{ type: "text", text }] : [])] : text || noText;
  return { ...fields, role: "assistant", content, ...(calls.length > 0 && { tool_calls }) };
}
