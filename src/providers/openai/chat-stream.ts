import { isRecord } from "../../protocol/json.js";
import type { Delta } from "../../protocol/model.js";
import type { Catalog } from "../wire/catalog.js";
import { type CallFragment, CallTracker } from "./chat-call-tracker.js";
import { type ChatMessage, isCleanFinish } from "./chat-wire.js";

type ChatUsage = {
  prompt_tokens?: number;
  completion_tokens?: number;
  prompt_tokens_details?: { cached_tokens?: number } | null;
  completion_tokens_details?: { reasoning_tokens?: number } | null;
};

export type ChatResponse = {
  choices: { message: ChatMessage; finish_reason?: string | null }[];
  usage?: ChatUsage | null;
  error?: { message?: string } | null;
};

export type ChatChunk = {
  choices?: {
    index?: number;
    delta?: { tool_calls?: CallFragment[] | null; content?: unknown };
    finish_reason?: string | null;
  }[];
  usage?: ChatUsage | null;
};

const GROWING = ["content", "refusal", "reasoning_content", "reasoning"];

/** The words in a message's content, which some servers send as a list of parts. */
export function chatText(content: unknown): string {
  if (Array.isArray(content))
    return content.map((part) => (isRecord(part) && part.type === "text" ? chatText(part.text) : "")).join("");
  return typeof content === "string" ? content : "";
}

/** The response that a stream adds up to. */
export async function gatherChat(
  chunks: AsyncIterable<ChatChunk>,
  catalog: Catalog,
  onDelta?: (delta: Delta) => void,
): Promise<ChatResponse> {
  const tracker = new CallTracker(
    (name) => catalog.entry(catalog.ownName(name)) !== undefined,
    (piece) => onDelta?.({ type: "arguments", ...piece, name: catalog.ownName(piece.name) }),
  );
  const fields = new Map<string, unknown>();
  let reason: string | null | undefined;
  let usage: ChatUsage | null | undefined;
  for await (const chunk of chunks) {
    usage = chunk.usage ?? usage;
    const choice = chunk.choices?.find(({ index }) => !index);
    // Some gateways close every stream with "stop", which must not hide that it was cut off.
    if (!reason || isCleanFinish(reason)) reason = choice?.finish_reason || reason;
    const { tool_calls: fragments, content, ...rest } = choice?.delta ?? {};
    const text = chatText(content);
    if (text) onDelta?.({ type: "text", text });
    for (const [field, value] of Object.entries<unknown>({ ...rest, content: text })) {
      const before = fields.get(field);
      if (typeof before === "string" && typeof value === "string" && GROWING.includes(field))
        fields.set(field, before + value);
      else if (Array.isArray(before) && Array.isArray(value)) before.push(...value);
      else if (value != null) fields.set(field, value);
    }
    for (const fragment of fragments ?? []) tracker.add(fragment);
  }
  return {
    choices: [{ message: { ...Object.fromEntries(fields), tool_calls: tracker.finish() }, finish_reason: reason }],
    usage,
  };
}
