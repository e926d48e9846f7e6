import type { Delta } from "../../protocol/model.js";
import { eventsOf } from "../../providers/model/settings.js";
import type { Catalog } from "../../providers/wire/catalog.js";
import type { SdkPart, SdkReply, SdkStream } from "./model-types.js";

type StreamPart = SdkStream extends ReadableStream<infer Part> ? Part : never;
type Words = Extract<SdkPart, { type: "text" | "reasoning" }>;
type Call = Extract<SdkPart, { type: "tool-call" }>;

/** The reply that a stream adds up to. One that broke off has no `finishReason`, and its last call may be partial. */
export async function gatherReply(
  stream: SdkStream,
  catalog: Catalog,
  onDelta: (delta: Delta) => void,
  signal: AbortSignal | undefined,
): Promise<SdkReply> {
  const reply: SdkReply = { content: [] };
  const words = new Map<string, Words>();
  const unfinished = new Map<string, { call: Call; index: number }>();
  let count = 0;

  function wordsAt(type: Words["type"], id: string, isNew: boolean): Words {
    let part = isNew ? undefined : words.get(`${type} ${id}`);
    if (!part) {
      words.set(`${type} ${id}`, (part = { type, text: "" } as Words));
      reply.content.push(part);
    }
    return part;
  }

  function start(toolCallId: string, toolName: string): { call: Call; index: number } {
    const call: Call = { type: "tool-call", toolCallId, toolName, input: "" };
    reply.content.push(call);
    return { call, index: count++ };
  }

  function extend({ call, index }: ReturnType<typeof start>, text: string): void {
    call.input += text;
    onDelta({ type: "arguments", index, callId: call.toolCallId, name: catalog.ownName(call.toolName), text });
  }

  for await (const event of eventsOf<StreamPart>(stream, signal)) {
    switch (event.type) {
      case "text-start":
      case "text-delta":
      case "text-end":
      case "reasoning-start":
      case "reasoning-delta":
      case "reasoning-end": {
        const part = wordsAt(
          event.type.startsWith("text") ? "text" : "reasoning",
          event.id,
          event.type.endsWith("start"),
        );
        // A signature comes with whichever piece the provider likes.
        if (event.providerMetadata) part.providerMetadata = event.providerMetadata;
        if ("delta" in event) part.text += event.delta;
        if (event.type === "text-delta" && event.delta !== "") onDelta({ type: "text", text: event.delta });
        break;
      }
      case "tool-input-start":
        if (!event.providerExecuted) unfinished.set(event.id, start(event.id, event.toolName));
        break;
      case "tool-input-delta": {
        const started = unfinished.get(event.id);
        if (started) extend(started, event.delta);
        break;
      }
      case "tool-call": {
        if (event.providerExecuted) break;
        const started = unfinished.get(event.toolCallId) ?? start(event.toolCallId, event.toolName);
        if (started.call.input === "") extend(started, event.input);
        Object.assign(started.call, event);
        unfinished.delete(event.toolCallId);
        break;
      }
      case "custom":
        reply.content.push(event);
        break;
      case "finish":
        // A call that the provider never finished is cut off, whatever reason it gives.
        reply.finishReason = unfinished.size > 0 ? { ...event.finishReason, unified: "length" } : event.finishReason;
        reply.usage = event.usage;
        break;
      case "error":
        throw event.error;
    }
  }
  return reply;
}
