import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import { canonicalJson } from "../../protocol/canonical-json.js";
import { isRecord } from "../../protocol/json.js";
import { aliasedArguments, argumentsObject, type AssistantTurn, type Turn } from "../model/history.js";
import type { Catalog } from "../wire/catalog.js";
import { type Accepts, sendable } from "../wire/content.js";
import { anthropicPart, type Block, isCall, resultBlock } from "./wire.js";

export type State = {
  blocks: Block[];
  /** If the reply thought, a fingerprint of the prompt that its thinking is bound to. */
  prompt?: string;
  /** The container in which the model's own code waits for the results of this reply's calls. */
  container?: string;
};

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
  const started = new Set<unknown>();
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
      content: withoutOrphans(blocksOf(turn, catalog), started).filter((block) => !(stale && isThinking(block))),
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

/** One of the provider's own tools can work across replies, and a window may hide the reply that started it. */
function withoutOrphans(blocks: readonly Block[], started: Set<unknown>): Block[] {
  return blocks.flatMap((block): Block[] => {
    if (block.id) started.add(block.id);
    if (block.tool_use_id && !started.has(block.tool_use_id)) return [];
    const { caller, ...direct } = block;
    return isRecord(caller) && caller.tool_id && !started.has(caller.tool_id) ? [direct] : [block];
  });
}

/** Whether results are being sent to a turn that does not begin with thinking, be it another model's or stale. */
export function continuesUnthinking(messages: readonly SentMessage[]): boolean {
  const start = messages.findLastIndex(({ role, content }) => role === "user" && content[0]?.type !== "tool_result");
  const first = messages[start + 1]?.content[0];
  return first !== undefined && !isThinking(first);
}

/** Whether one of the provider's own tools is still at work: it has no result yet, or it made a call itself. */
export function leavesWorkPending(blocks: readonly Block[]): boolean {
  const answered = new Set(blocks.map((block) => block.tool_use_id));
  return blocks.some((block) =>
    isCall(block)
      ? isRecord(block.caller) && block.caller.type !== "direct"
      : block.type === "server_tool_use" && !answered.has(block.id),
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
