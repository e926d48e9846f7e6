import type { Delta } from "../../protocol/model.js";
import { StreamedArguments } from "../model/streamed-arguments.js";
import type { Catalog } from "../wire/catalog.js";
import { isWholeArguments } from "../wire/json-text.js";
import { standInId } from "../wire/wire.js";
import { type Block, isCall } from "./wire.js";

type Tokens = {
  input_tokens?: number | null;
  output_tokens?: number | null;
  cache_read_input_tokens?: number | null;
  cache_creation_input_tokens?: number | null;
  output_tokens_details?: { thinking_tokens?: number } | null;
};

export type Response = {
  content: Block[];
  stop_reason: string | null;
  container?: { id: string } | null;
  usage?: Tokens;
};

type Event = {
  type: string;
  index?: number;
  message?: Response;
  content_block?: Block;
  usage?: Tokens;
  delta?: Partial<Response> & { type?: string; partial_json?: string; text?: string; citation?: unknown };
};

type Slot = { block: Block; position: number; json: StreamedArguments };

/**
 * The response that a stream adds up to, with each input as the text that was streamed. The client's own helper
 * would round large numbers and close an input that was cut off.
 */
export async function gatherMessage(
  events: AsyncIterable<Event>,
  catalog: Catalog,
  onDelta?: (delta: Delta) => void,
): Promise<Response> {
  const response: Response = { content: [], stop_reason: null };
  const slots: Slot[] = [];
  const open = new Map<unknown, Slot>();
  let hasStopped = false;
  let calls = 0;
  const tell = (block: Block, index: number, text: string): void => {
    if (!isCall(block)) return;
    onDelta?.({
      type: "arguments",
      index,
      callId: block.id || standInId(index),
      name: catalog.ownName(block.name ?? ""),
      text,
    });
  };
  const begin = (block: Block, index: number | undefined): void => {
    const position = isCall(block) ? calls++ : -1;
    response.content.push(block);
    const slot = { block, position, json: new StreamedArguments() };
    slots.push(slot);
    open.set(index, slot);
    if (block.type === "text" && block.text) onDelta?.({ type: "text", text: block.text as string });
    // A call made by the model's own code arrives whole.
    tell(block, position, Object.keys(block.input ?? {}).length > 0 ? JSON.stringify(block.input) : "");
  };

  for await (const { type, index, message, content_block, usage, delta } of events) {
    const counts = Object.entries(usage ?? message?.usage ?? {}).filter(([, count]) => count != null);
    if (counts.length > 0) response.usage = { ...response.usage, ...Object.fromEntries(counts) };
    response.stop_reason = delta?.stop_reason ?? message?.stop_reason ?? response.stop_reason;
    response.container = delta?.container ?? message?.container ?? response.container;
    hasStopped ||= type === "message_stop";
    if (type === "message_start") message?.content?.forEach(begin);
    if (type === "content_block_start" && content_block) begin({ ...content_block }, index);

    const slot = open.get(index);
    if (type !== "content_block_delta" || !slot || !delta) continue;
    const { block } = slot;
    const { type: kind, partial_json, citation, ...pieces } = delta;
    if (partial_json) {
      slot.json.add(partial_json);
      if (!slot.json.mayRepeat) tell(block, slot.position, partial_json);
    }
    if (citation) block.citations = [...((block.citations as unknown[] | null) ?? []), citation];
    for (const [field, piece] of Object.entries<unknown>(pieces)) {
      block[field] = typeof piece === "string" && typeof block[field] === "string" ? block[field] + piece : piece;
    }
    if (kind === "text_delta" && delta.text) onDelta?.({ type: "text", text: delta.text });
  }

  for (const { block, json } of slots) if (json.joined !== "") block.input = json.settle();
  // A compatible server may give no reason. Then each call's own text must show that it is whole.
  const isWhole = ({ block, json }: Slot): boolean => !isCall(block) || isWholeArguments(json.settle());
  if (hasStopped && slots.length > 0 && slots.every(isWhole)) response.stop_reason ||= "end_turn";
  return response;
}
