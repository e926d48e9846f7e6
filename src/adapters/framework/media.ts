import type { ContentPart } from "../../protocol/call.js";
import { type Accepts, NO_MEDIA, sendable } from "../../providers/wire/content.js";

export function mediaPart(mediaType: string, data: string): ContentPart {
  const [kind] = mediaType.split("/");
  return { type: kind === "image" || kind === "audio" ? kind : "file", mediaType, data };
}

export const ALL_MEDIA: Accepts = () => true;

/**
 * A result's content with a notice in place of any media that would make the provider refuse the whole request.
 * `media` is the adapter's option, and `usual` what the model is taken to accept without it.
 */
export function fitMedia(content: readonly ContentPart[], media: boolean | undefined, usual: Accepts): ContentPart[] {
  if (content.every(({ type }) => type === "text")) return [...content];
  const accepts = media === undefined ? usual : media ? ALL_MEDIA : NO_MEDIA;
  return sendable(content, accepts).map((part) => (part.type === "text" ? part : mediaPart(part.mediaType, part.data)));
}
