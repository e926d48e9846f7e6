import type { AIMessageChunk, ContentBlock, MessageContent } from "@langchain/core/messages";
import type { ContentPart } from "../../protocol/call.js";
import { isRecord } from "../../protocol/json.js";
import { textOf } from "../../protocol/result.js";
import { OPENAI_MEDIA } from "../../providers/openai/rules.js";
import { type Accepts, isPicture, NO_MEDIA } from "../../providers/wire/content.js";
import { ALL_MEDIA, mediaPart } from "../framework/media.js";

/** The media that LangChain can send, in a tool's result, to the model that wrote this reply. */
export function mediaTakenBy(reply: AIMessageChunk | undefined): Accepts {
  const { model_provider: provider, output } = reply?.response_metadata ?? {};
  if (typeof provider !== "string" || /anthropic|bedrock/.test(provider)) return OPENAI_MEDIA;
  if (provider.includes("google")) return ALL_MEDIA;
  // Only OpenAI's Responses API gives `output`. The rest follow Chat Completions, where a tool's result is text.
  return Array.isArray(output) ? (part) => isPicture(part.mediaType) && OPENAI_MEDIA(part) : NO_MEDIA;
}

export function blocksOf(content: readonly ContentPart[]): string | ContentBlock[] {
  if (content.every(({ type }) => type === "text")) return textOf({ content });
  return content.map((part) =>
    part.type === "text" ? { ...part } : { type: part.type, mimeType: part.mediaType, data: part.data },
  );
}

export function partsOf(content: MessageContent): ContentPart[] {
  return typeof content === "string" ? [{ type: "text", text: content }] : content.map(partOf);
}

function partOf(block: ContentBlock): ContentPart {
  const { text, data, image_url: link } = block;
  if (block.type === "text" && typeof text === "string") return { type: "text", text };
  const mediaType = block.mimeType ?? block.mime_type;
  if (typeof mediaType === "string" && typeof data === "string") return mediaPart(mediaType, data);
  const url = isRecord(link) ? link.url : link;
  const inline = typeof url === "string" ? /^data:([^;,]+);base64,(.*)$/s.exec(url) : null;
  // A link or a provider's file id has no part of its own here.
  return inline ? mediaPart(inline[1] as string, inline[2] as string) : { type: "text", text: JSON.stringify(block) };
}
