import { isRecord } from "../../protocol/json.js";
import type { Delta } from "../../protocol/model.js";
import type { Catalog } from "../wire/catalog.js";
import { isNormalEnd, isTokenLimit, statedReason } from "../wire/finish-reasons.js";
import { type CallFragment, CallTracker } from "./chat-call-tracker.js";
import { type ChatChoice, type ChatMessage, chatText } from "./chat-wire.js";

type ChatUsage = {
  prompt_tokens?: number;
  completion_tokens?: number;
  prompt_tokens_details?: { cached_tokens?: number } | null;
  completion_tokens_details?: { reasoning_tokens?: number } | null;
};

export type ChatResponse = {
  choices: ChatChoice[];
  usage?: ChatUsage | null;
  error?: { message?: string } | null;
};

type ChatChunk = Omit<ChatResponse, "choices"> & {
  choices?: {
    index?: number;
    delta?: { tool_calls?: CallFragment[] | null; content?: unknown };
    message?: ChatMessage | null;
    finish_reason?: string | null;
    native_finish_reason?: string | null;
  }[];
};

type Block = Record<string, unknown>;
type Draft = Omit<ChatChoice, "message"> & { fields: Block; parts: Block[]; tracker: CallTracker; whole?: ChatMessage };

// Deltas also carry fields about the stream, such as `channel` or `token_ids`, which a server refuses in a request.
const OF_THE_MESSAGE = /^(content|refusal|extra_content|provider_specific_fields)$|reasoning|think|thought|encrypted/;
const GROWING = /^(content|refusal|reasoning(_content|_text)?|thinking|text|summary)$/;

/** The response that a stream adds up to. The listener hears the first choice. */
export async function gatherChat(
  chunks: AsyncIterable<ChatChunk>,
  catalog: Catalog,
  onDelta?: (delta: Delta) => void,
): Promise<ChatResponse> {
  const drafts = new Map<number, Draft>();
  const draftOf = (choice: number): Draft => {
    const draft = drafts.get(choice) ?? {
      fields: {},
      parts: [],
      tracker: new CallTracker(
        (name) => catalog.entry(catalog.ownName(name)) !== undefined,
        (piece) => choice === 0 && onDelta?.({ type: "arguments", ...piece, name: catalog.ownName(piece.name) }),
      ),
    };
    drafts.set(choice, draft);
    return draft;
  };

  const response: ChatResponse = { choices: [] };
  for await (const { choices, usage, error } of chunks) {
    response.usage = usage ?? response.usage;
    response.error ??= error;
    for (const [position, { index = position, delta, message, finish_reason, native_finish_reason }] of (
      choices ?? []
    ).entries()) {
      const draft = draftOf(index ?? 0);
      // Some gateways close every stream with "stop", which must not hide that it was cut off.
      const isCutOff = !isNormalEnd(draft.finish_reason ?? "stop") || isTokenLimit(draft.native_finish_reason);
      if (statedReason(finish_reason) && !isCutOff) Object.assign(draft, { finish_reason, native_finish_reason });
      if (message) draft.whole = message;
      const { tool_calls: fragments, content, ...others } = delta ?? {};
      const text = chatText(content);
      if (text && !index) onDelta?.({ type: "text", text });
      if (Array.isArray(content)) addBlocks(draft.parts, content.filter(isNotText));
      const fields = Object.entries({ ...others, content: content == null ? null : text });
      grow(draft.fields, Object.fromEntries(fields.filter(([field]) => OF_THE_MESSAGE.test(field))));
      for (const fragment of fragments ?? []) if (fragment) draft.tracker.add(fragment);
    }
  }

  for (const [, { fields, parts, tracker, whole, ...ending }] of [...drafts].sort(([one], [other]) => one - other)) {
    // Some servers put the whole message in a chunk. It only supplies what the deltas left out.
    if (!tracker.hasArguments) whole?.tool_calls?.forEach((call, index) => tracker.add({ index, ...call }));
    if (whole?.content && !fields.content) {
      fields.content = chatText(whole.content);
      if (response.choices.length === 0) onDelta?.({ type: "text", text: chatText(whole.content) });
    }
    const content = parts.length > 0 ? [...parts, { type: "text", text: fields.content }] : fields.content;
    response.choices.push({ ...ending, message: { ...fields, content, tool_calls: tracker.finish() } });
  }
  return response;
}

export function isNotText(part: unknown): part is Block {
  return isRecord(part) && part.type !== "text";
}

/** Adds one piece of a message, or of a block in it, to what has come before. */
function grow(whole: Block, piece: Block): void {
  for (const [field, value] of Object.entries(piece)) {
    const before = whole[field];
    if (Array.isArray(value)) whole[field] = addBlocks(Array.isArray(before) ? before : [], value);
    else if (typeof before === "string" && typeof value === "string")
      // The piece that brings a block's signature may bring all of its text again.
      whole[field] = GROWING.test(field) && !(piece.signature && value === before) ? before + value : value || before;
    else if (value != null && field !== "__proto__") whole[field] = value;
  }
}

/** A block of reasoning streams in pieces, and its signature holds only for the whole of it. */
function addBlocks(blocks: unknown[], pieces: readonly unknown[]): unknown[] {
  for (const piece of pieces) {
    const last = blocks.at(-1);
    if (isRecord(last) && isRecord(piece) && continues(last, piece)) grow(last, piece);
    else blocks.push(structuredClone(piece));
  }
  return blocks;
}

function continues(block: Block, piece: Block): boolean {
  const agree = ["type", "index", "id"].every(
    (field) => (piece[field] ?? block[field]) === (block[field] ?? piece[field]),
  );
  // Encrypted blocks come whole, and a signature ends its block.
  return agree && !block.signature && !("data" in block) && !("data" in piece);
}
