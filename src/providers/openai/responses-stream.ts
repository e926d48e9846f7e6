import type { Delta } from "../../protocol/model.js";
import type { Catalog } from "../wire/catalog.js";
import { standInId } from "../wire/wire.js";
import type { Item } from "./responses-wire.js";

export type Response = {
  status?: string;
  output: Item[];
  error?: { message?: string } | null;
  incomplete_details?: { reason?: string } | null;
  usage?: {
    input_tokens?: number;
    output_tokens?: number;
    input_tokens_details?: { cached_tokens?: number };
    output_tokens_details?: { reasoning_tokens?: number };
  } | null;
};

type Event = {
  type: string;
  output_index?: number;
  item_id?: string;
  item?: Item;
  delta?: string;
  arguments?: string;
  message?: string;
  response?: Response;
};

type Slot = { item: Item; text: string; done: boolean; position: number };

/** The response that a stream adds up to. It has no status if the stream broke off. */
export async function gatherResponse(
  events: AsyncIterable<Event>,
  catalog: Catalog,
  onDelta?: (delta: Delta) => void,
): Promise<Response> {
  const slots = new Map<unknown, Slot>();
  let calls = 0;
  let final: Response | undefined;
  const grow = (slot: Slot, text: string): void => {
    slot.text += text;
    const { call_id: id, name = "" } = slot.item;
    onDelta?.({
      type: "arguments",
      index: slot.position,
      callId: id || standInId(slot.position),
      name: catalog.ownName(name),
      text,
    });
  };

  for await (const event of events) {
    const { type, output_index, item_id, item, delta = "", message, response } = event;
    let slot = slots.get(output_index) ?? slots.get(item_id ?? item?.id);
    if (item && (type === "response.output_item.added" || type === "response.output_item.done")) {
      const isCall = item.type === "function_call";
      const isNew = !slot;
      slot = Object.assign(slot ?? { text: "", position: isCall ? calls++ : -1 }, {
        item,
        done: type.endsWith("done"),
      });
      for (const key of [output_index, item.id]) if (key !== undefined) slots.set(key, slot);
      if (isCall && (isNew || (slot.text === "" && item.arguments))) grow(slot, item.arguments ?? "");
    } else if (type === "response.function_call_arguments.delta" && slot) grow(slot, delta);
    else if (type === "response.function_call_arguments.done" && slot?.text === "") grow(slot, event.arguments ?? "");
    else if (type === "response.output_text.delta") {
      if (slot) slot.text += delta;
      onDelta?.({ type: "text", text: delta });
    } else if (type === "error") final = { status: "failed", output: [], error: { message } };
    else if (/^response\.(completed|incomplete|failed)$/.test(type)) final = response;
  }

  const streamed = [...new Set(slots.values())].map(({ item, text, done }): Item => {
    if (done) return item;
    if (item.type === "function_call") return { ...item, arguments: text };
    return item.type === "message" ? { ...item, content: [{ type: "output_text", text }] } : item;
  });
  const output = final?.output?.map((item) => {
    // The final response may lack the encrypted reasoning that the item's last event had.
    const { item: seen, done } = slots.get(item.id) ?? {};
    return done && seen?.encrypted_content ? { ...item, encrypted_content: seen.encrypted_content } : item;
  });
  return { ...final, output: output?.length ? output : streamed };
}
