import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import { canonicalJson } from "../../protocol/json.js";
import { aliasedArguments, argumentsObject, type AssistantTurn, type Turn } from "../model/history.js";
import type { Catalog } from "../wire/catalog.js";
import { type Accepts, sendable } from "../wire/content.js";
import { anthropicPart, type Block, isCall, resultBlock } from "./wire.js";

/** A reply's blocks and, if it thought, a fingerprint of the prompt that its thinking is bound to. */
export type State = { blocks: Block[]; prompt?: string };

export type SentMessage = { role: "user" | "assistant"; content: Block[] };

export function isThinking({ type }: Block): boolean {
  return type === "thinking" || type === "redacted_thinking";
}

/**
 * Newer models refuse a thinking block if anything before it has changed: the system text, the tools or a message.
 * Such a block is left out, which they accept. `fingerprint` stands for the whole prompt.
 */
export function anthropicMessages(
  turns: readonly Turn<State>[],
  preamble: object,
  catalog: Catalog,
  accepts: Accepts,
): { messages: SentMessage[]; fingerprint: () => string } {
  const messages: SentMessage[] = [];
  let hash: ReturnType<typeof sha256.create> | undefined;
  let hashed = 0;
  // Keys are sorted because a store may reorder them.
  const fingerprint = (): string => {
    hash ??= sha256.create().update(utf8ToBytes(canonicalJson(preamble)));
    while (hashed < messages.length) hash.update(utf8ToBytes(canonicalJson(messages[hashed++])));
    return bytesToHex(hash.clone().digest());
  };
  const say = (content: Block[]): void => {
    const last = messages.at(-1);
    if (last?.role === "user") last.content.push(...content);
    else if (content.length > 0) messages.push({ role: "user", content });
  };

  for (const turn of turns) {
    if (turn.role === "user") {
      say(sendable(turn.content, accepts).map(anthropicPart));
      continue;
    }
    const stale = turn.state?.prompt !== undefined && turn.state.prompt !== fingerprint();
    messages.push({
      role: "assistant",
      content: blocksOf(turn, catalog).filter((block) => !(stale && isThinking(block))),
    });
    say(turn.results.map((result) => resultBlock(result, accepts)));
  }
  return { messages, fingerprint };
}

function blocksOf({ text, calls, state }: AssistantTurn<State>, catalog: Catalog): Block[] {
  const blocks = state?.blocks ?? [
    ...(text.trim() ? [{ type: "text", text }] : []),
    ...calls.map((call) => ({ type: "tool_use", name: call.name, input: aliasedArguments(call, catalog) })),
  ];
  let position = 0;
  return blocks.map((block: Block) =>
    isCall(block) ? { ...block, id: calls[position++]?.id, name: catalog.sentName(block.name ?? "") } : block,
  );
}

/** The blocks that the API takes back. A reply that was cut off can hold some that it would not. */
export function replayable(blocks: readonly Block[], whole: boolean): Block[] {
  const answered = new Set(blocks.map((block) => block.tool_use_id));
  return blocks
    .filter((block) => {
      if (block.type === "text") return String(block.text).trim() !== "";
      if (block.type === "thinking") return whole || Boolean(block.signature);
      return whole || !/^(server|mcp)_tool_use$/.test(block.type ?? "") || answered.has(block.id);
    })
    .map((block) => ("input" in block ? { ...block, input: argumentsObject(block.input) } : block));
}
