import type { ContentPart } from "../protocol/call.js";
import { isRecord } from "../protocol/json.js";

const MEDIA: readonly unknown[] = ["image", "audio", "file"];

function isPart(part: unknown): part is ContentPart {
  if (!isRecord(part)) return false;
  if (part.type === "text") return typeof part.text === "string";
  return MEDIA.includes(part.type) && typeof part.mediaType === "string" && typeof part.data === "string";
}

export function isContent(value: unknown): value is ContentPart[] {
  return Array.isArray(value) && value.every(isPart);
}

/** What an imported tool returns when its framework makes the value and what the model sees together. */
export class Rendered {
  constructor(
    readonly value: unknown,
    readonly content: string | ContentPart[],
  ) {}
}

const NOTHING = "(no output)";

/** What a value looks like to a model when its tool has no `toModel`. Throws if JSON cannot hold it. */
export function defaultContent(value: unknown): ContentPart[] {
  return [{ type: "text", text: (typeof value === "string" ? value : jsonOf(value)) || NOTHING }];
}

function jsonOf(value: unknown): string {
  if (value === undefined) return "";
  const text = JSON.stringify(value) as string | undefined;
  if (text === undefined) throw new TypeError(`A ${typeof value} cannot be written as JSON.`);
  // JSON shows a full Map or Set as "{}". A replacer is slow, so it runs only where there may be one.
  return text.includes("{}") ? JSON.stringify(value, spreadCollections) : text;
}

function spreadCollections(_key: string, value: unknown): unknown {
  return value instanceof Map || value instanceof Set ? [...value] : value;
}

/** What `toModel` returned, as content that is never empty. */
export function contentFrom(rendered: unknown): ContentPart[] {
  if (typeof rendered === "string") return defaultContent(rendered);
  if (!isContent(rendered)) throw new TypeError("toModel must return a string or a list of content parts.");
  const parts = rendered.filter((part) => part.type !== "text" || part.text !== "");
  return parts.length > 0 ? parts : defaultContent("");
}
