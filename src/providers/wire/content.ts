import type { ContentPart } from "../../protocol/call.js";
import { SetupError } from "../../protocol/errors.js";
import { textOf, type ToolResult } from "../../protocol/result.js";
import { mediaTypeOf, plainBase64 } from "./media-type.js";

export type MediaPart = Exclude<ContentPart, { type: "text" }>;

/** Whether a provider takes this media here. */
export type Accepts = (part: MediaPart) => boolean | "too large";

/** Takes the media whose type matches, up to a size in megabytes of base64. */
export function accepting(types: RegExp, megabytes: number): Accepts {
  return ({ mediaType, data }) => types.test(mediaType) && (data.length <= megabytes * 2 ** 20 || "too large");
}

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
    const fitted = part.type === "text" ? part.text : fitMedia(part, accepts);
    if (typeof fitted !== "string") return [fitted];
    // Half of a surrogate pair fails a whole request.
    return fitted.trim() === "" ? [] : [{ type: "text", text: fitted.toWellFormed() }];
  });
  return kept.length > 0 ? kept : [{ type: "text", text: "(empty)" }];
}

/** The media as the provider takes it, or the words to send in its place. */
function fitMedia(given: MediaPart, accepts: Accepts): MediaPart | string {
  const data = plainBase64(given.data) ?? "";
  const part = { ...given, data, mediaType: mediaTypeOf(given.mediaType, data) };
  const verdict = data !== "" && accepts(part);
  if (verdict === true) return part;
  if (data !== "" && /^text\/|^application\/json$/.test(part.mediaType)) return new TextDecoder().decode(bytesOf(data));
  return `[The ${part.type} (${part.mediaType}) ${verdict ? "is too large to" : "cannot"} be shown to this model.]`;
}

export function bytesOf(base64: string): Uint8Array {
  return Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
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
