import { isRecord } from "../../protocol/json.js";
import type { Delta } from "../../protocol/model.js";
import { StreamedArguments } from "../model/streamed-arguments.js";
import type { Catalog } from "../wire/catalog.js";
import { standInId } from "../wire/wire.js";
import type { Item } from "./responses-wire.js";

export type Response = {
  status?: string;
  output: Item[];
  error?: { message?: string; code?: string } | null;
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
  code?: string;
  response?: Response;
};

type Slot = {
  item: Item;
  done: boolean;
  /** A call's place among the calls. */
  position: number;
  pieces: StreamedArguments;
  /** A call's arguments from the event that closed them. */
  closing?: string;
  /** A message's text. */
  text: string;
};

/** The status of a response whose stream ended before its last event. */
export const BROKE_OFF = "broke_off";

/** The response that a stream adds up to. */
export async function gatherResponse(
  events: AsyncIterable<Event>,
  catalog: Catalog,
  onDelta?: (delta: Delta) => void,
): Promise<Response> {
  const slots = new Set<Slot>();
  const byKey = new Map<unknown, Slot>();
  let calls = 0;
  let final: Response = { status: BROKE_OFF, output: [] };
  const grow = ({ item, position, pieces }: Slot, text: string): void => {
    pieces.add(text);
    if (pieces.mayRepeat) return;
    const [callId, name] = [item.call_id || standInId(position), catalog.ownName(item.name ?? "")];
    onDelta?.({ type: "arguments", index: position, callId, name, text });
  };

  for await (const event of events) {
    const { type, output_index, item_id, delta = "", message, response } = event;
    const item = event.item && withArgumentsText(event.item);
    let slot = byKey.get(output_index) ?? byKey.get(item_id ?? item?.id);
    if (item && (type === "response.output_item.added" || type === "response.output_item.done")) {
      const isCall = item.type === "function_call";
      // Some servers give every item the same index.
      const isNew =
        !slot || slot.item.type !== item.type || (type.endsWith("added") && slot.item.call_id !== item.call_id);
      if (!slot || isNew)
        slot = { item, done: false, position: isCall ? calls++ : -1, pieces: new StreamedArguments(), text: "" };
      slots.add(Object.assign(slot, { item, done: type.endsWith("done") }));
      for (const key of [output_index, item.id, item.call_id]) if (key !== undefined) byKey.set(key, slot);
      if (isCall && (isNew || (slot.pieces.joined === "" && item.arguments))) grow(slot, item.arguments ?? "");
    } else if (type === "response.function_call_arguments.delta" && slot) grow(slot, delta);
    else if (type === "response.function_call_arguments.done" && slot) {
      slot.closing = event.arguments;
      if (slot.pieces.joined === "") grow(slot, event.arguments ?? "");
    } else if (type === "response.output_text.delta") {
      if (slot) slot.text += delta;
      onDelta?.({ type: "text", text: delta });
    } else if (type === "error") final = { status: "failed", output: [], error: { message, code: event.code } };
    else if (/^response\.(completed|incomplete|failed)$/.test(type))
      final = { output: [], ...response, status: response?.status || type.slice("response.".length) };
  }

  // The last event should list every item again, but some servers leave out the calls, or everything.
  const listed = (final.output ?? []).map(withArgumentsText);
  const output = listed.some(({ type }) => calls === 0 || type === "function_call")
    ? listed.map((item) => completed(item, byKey.get(item.id) ?? byKey.get(item.call_id)))
    : [...slots].map((slot) => completed(asStreamed(slot), slot));
  return { ...final, output };
}

/** Some servers send a call's arguments already parsed. */
function withArgumentsText(item: Item): Item {
  const isParsed = item.type === "function_call" && isRecord(item.arguments);
  return isParsed ? { ...item, arguments: JSON.stringify(item.arguments) } : item;
}

function asStreamed({ item, done, text }: Slot): Item {
  if (done) return item;
  if (item.type === "function_call") return { ...item, arguments: "" };
  return item.type === "message" ? { ...item, content: [{ type: "output_text", text }] } : item;
}

/** A closing item may lack what was streamed before it: a call's arguments, or the encrypted reasoning. */
function completed(item: Item, slot: Slot | undefined): Item {
  if (!slot) return item;
  const last = slot.done ? slot.item : {};
  if (last.encrypted_content) return { ...item, encrypted_content: last.encrypted_content };
  if (item.type !== "function_call") return item;
  const versions = [item.arguments, last.arguments, slot.closing, slot.pieces.settle()].filter((text) => text?.trim());
  return { ...item, arguments: versions.find((text) => text?.trim() !== "{}") ?? versions[0] ?? "" };
}
