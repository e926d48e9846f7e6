import type { ContentPart } from "../../protocol/call.js";
import { SetupError } from "../../protocol/errors.js";
import { textOf, type ToolResult } from "../../protocol/result.js";

export type MediaPart = Exclude<ContentPart, { type: "text" }>;

/** Whether a provider takes this media type here. */
export type Accepts = (mediaType: string) => boolean;

export const NO_MEDIA: Accepts = () => false;

export function isPicture(mediaType: string): mediaType is "image/png" | "image/jpeg" | "image/gif" | "image/webp" {
  return /^image\/(png|jpeg|gif|webp)$/.test(mediaType);
}

export function dataUrl({ mediaType, data }: MediaPart): string {
  return `data:${mediaType};base64,${data}`;
}

export function mediaOf(parts: readonly ContentPart[]): MediaPart[] {
  return parts.filter((part) => part.type !== "text");
}

/** Parts that a provider will take: never none, none blank, and words in place of media that it would refuse. */
export function sendable(parts: readonly ContentPart[], accepts: Accepts): ContentPart[] {
  const kept = parts.flatMap((part): ContentPart[] => {
    const mediaType = part.type === "text" ? "" : part.mediaType.replace(/;.*/s, "").trim().toLowerCase();
    if (part.type !== "text" && part.data !== "" && accepts(mediaType)) return [{ ...part, mediaType }];
    const text = part.type === "text" ? part.text : inWords(part, mediaType);
    // Half of a surrogate pair fails a whole request.
    return text.trim() === "" ? [] : [{ type: "text", text: text.toWellFormed() }];
  });
  return kept.length > 0 ? kept : [{ type: "text", text: "(empty)" }];
}

function inWords({ type, data }: MediaPart, mediaType: string): string {
  const notice = `[The ${type} (${mediaType}) cannot be shown to this model.]`;
  if (!/^text\/|^application\/json$/.test(mediaType)) return notice;
  try {
    return new TextDecoder().decode(Uint8Array.from(atob(data), (character) => character.charCodeAt(0)));
  } catch {
    return notice;
  }
}

/** What a model may see of a result. An error is text alone. */
export function resultParts(result: ToolResult, accepts: Accepts): ContentPart[] {
  if (result.status === "pending") {
    throw new SetupError(
      `Call "${result.callId}" of tool "${result.name}" is pending approval, so it has no result for a model yet. ` +
        "Call box.decide() and box.resume(), then send the result of that.",
    );
  }
  return sendable(result.content, result.status === "error" ? NO_MEDIA : accepts);
}

/** The text of a result, for a format that has no error flag. */
export function flaggedText(result: ToolResult, content: readonly ContentPart[]): string {
  const text = textOf({ content });
  return result.status === "error" && !/^error\b/i.test(text) ? `Error: ${text}` : text;
}
