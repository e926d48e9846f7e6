import type { ContentBlock, MessageContent } from "@langchain/core/messages";
import type { ContentPart } from "../../protocol/call.js";
import { isRecord } from "../../protocol/json.js";
import { textOf } from "../../protocol/result.js";
import { mediaPart } from "../framework/media.js";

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
