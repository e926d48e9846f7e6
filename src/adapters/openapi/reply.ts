import type { ContentPart } from "../../protocol/call.js";
import { parseKeepingDigits } from "../long-integers.js";
import { BYTES, essenceOf, isJson, isText } from "./media-types.js";
import type { Secrets } from "./secrets.js";

/** The values that stand for a binary reply. A JSON reply of the same shape is not among them. */
const media = new WeakSet<object>();

/** The body's bytes, or nothing if there are more than the limit. */
export async function readBytes({ body }: Response, limit: number): Promise<Uint8Array | undefined> {
  const reader = body?.getReader();
  const chunks: Uint8Array[] = [];
  let size = 0;
  for (let next = await reader?.read(); next?.value; next = await reader?.read()) {
    size += next.value.length;
    if (size > limit) {
      await reader?.cancel();
      return undefined;
    }
    chunks.push(next.value);
  }
  if (chunks.length === 1) return chunks[0];
  const bytes = new Uint8Array(size);
  let offset = 0;
  for (const chunk of chunks) {
    bytes.set(chunk, offset);
    offset += chunk.length;
  }
  return bytes;
}

/** Parsed JSON, text, a content part for anything binary, or `undefined` for an empty body. */
export function valueOf(bytes: Uint8Array, contentType: string, secrets: Secrets): unknown {
  if (bytes.length === 0) return undefined;
  const text = decode(bytes, contentType);
  const isUnlabelled = contentType === "" || essenceOf(contentType) === BYTES;
  if (isJson(contentType) || (contentType === "" && /^\s*[[{]/.test(text))) {
    try {
      const value = parseKeepingDigits(text);
      return secrets.mayBeInJson(text) ? secrets.hideIn(value) : value;
    } catch {
      return secrets.hide(text);
    }
  }
  const isReadable = isUnlabelled ? contentType === "" : !/^(image|audio|video)\/|pdf|zip/i.test(contentType);
  if (isText(contentType) || (isReadable && !/[\0\uFFFD]/.test(text))) return secrets.hide(text);
  return secrets.areIn(text)
    ? "The reply is a file that holds a credential, so it is hidden."
    : partOf(bytes, contentType);
}

const UTF8 = new TextDecoder();

function decode(bytes: Uint8Array, contentType: string): string {
  const charset = /charset="?(?!utf-?8)([\w-]+)/i.exec(contentType)?.[1];
  try {
    return (charset ? new TextDecoder(charset) : UTF8).decode(bytes);
  } catch {
    // The server named a character set that does not exist.
    return UTF8.decode(bytes);
  }
}

function partOf(bytes: Uint8Array, contentType: string): ContentPart {
  const mediaType = essenceOf(contentType) || BYTES;
  let binary = "";
  for (let start = 0; start < bytes.length; start += 8192)
    binary += String.fromCharCode(...bytes.subarray(start, start + 8192));
  const type = mediaType.startsWith("image/") ? "image" : mediaType.startsWith("audio/") ? "audio" : "file";
  const part: ContentPart = { type, mediaType, data: btoa(binary) };
  media.add(part);
  return part;
}

export function toModel(value: unknown): string | ContentPart[] {
  if (value === undefined) return "The request succeeded, with an empty reply.";
  if (media.has(value as object)) return [value as ContentPart];
  return typeof value === "string" ? value : JSON.stringify(value);
}
