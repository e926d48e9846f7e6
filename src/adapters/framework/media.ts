import type { ContentPart } from "../../protocol/call.js";

export function mediaPart(mediaType: string, data: string): ContentPart {
  const [kind] = mediaType.split("/");
  return { type: kind === "image" || kind === "audio" ? kind : "file", mediaType, data };
}
