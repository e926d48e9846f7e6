// What a POST from `useChat` says. The server owns the history, so little of it counts.
import type { ContentPart } from "../../../protocol/call.js";
import { isRecord } from "../../../protocol/json.js";
import { Refusal } from "../routes.js";

export type PostedPart = Record<string, unknown>;
export type PostedMessage = { id: unknown; role: unknown; parts: PostedPart[] };

export type Posted = {
  threadId: string;
  messages: PostedMessage[];
  isRegenerate: boolean;
  /** The message that the client will go on with, or the one that it has edited. */
  messageId: unknown;
  /** The last message, if it is the user's. */
  sent: { id: string; content: ContentPart[] } | undefined;
};

const LONGEST_ID = 256;
const DATA_URL = /^data:([\w.+-]+\/[\w.+-]+)(?:;[^;,]*)*?;base64,/;

export function readPosted({ id, messages: given, trigger, messageId }: Record<string, unknown>): Posted {
  const threadId = checkedId(id, 'The chat\'s "id"');
  if (!Array.isArray(given) || given.length === 0 || !given.every(isRecord))
    throw new Refusal(400, '"messages" must be a list of at least one message, each { id, role, parts }.');
  const messages = given.map(({ id, role, parts }) => ({
    id,
    role,
    parts: Array.isArray(parts) ? parts.filter(isRecord) : [],
  }));
  const last = messages.at(-1) as PostedMessage;
  const sent =
    last.role === "user" ? { id: checkedId(last.id, 'A message\'s "id"'), content: contentOf(last.parts) } : undefined;
  return { threadId, messages, isRegenerate: trigger === "regenerate-message", messageId, sent };
}

export function checkedId(id: unknown, subject: string): string {
  if (typeof id === "string" && id !== "" && id.length <= LONGEST_ID) return id;
  throw new Refusal(400, `${subject} must be a string of 1 to ${LONGEST_ID} characters.`);
}

/** Whether the user or the browser has filled this part in, and the server has not yet sent its own copy. */
export function isAnswer({ state, providerExecuted }: PostedPart): boolean {
  return (
    state === "approval-responded" || (!providerExecuted && (state === "output-available" || state === "output-error"))
  );
}

function contentOf(parts: PostedPart[]): ContentPart[] {
  const content = parts.flatMap(({ type, text, url }): ContentPart[] => {
    if (type === "file") return [mediaOf(url)];
    return type === "text" && typeof text === "string" && text.trim() !== "" ? [{ type, text }] : [];
  });
  if (content.length === 0) throw new Refusal(400, 'The message is empty. Its "parts" must hold text or a file.');
  return content;
}

/** A link would have the server fetch whatever a client names. */
function mediaOf(url: unknown): ContentPart {
  const [head, mediaType] = (typeof url === "string" && DATA_URL.exec(url.slice(0, 200))) || [];
  const data = head ? (url as string).slice(head.length) : "";
  if (!mediaType || !/^[A-Za-z0-9+/]+={0,2}$/.test(data))
    throw new Refusal(400, 'A file\'s "url" must be a base64 data URL. The server fetches no links.');
  const type = (["image", "audio"] as const).find((kind) => mediaType.startsWith(`${kind}/`)) ?? "file";
  return { type, mediaType, data };
}
