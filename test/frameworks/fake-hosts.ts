// The real Anthropic and Bedrock packages of the AI SDK, on a fetch that answers as their services do.
import { crc32 } from "node:zlib";
import { createAmazonBedrock } from "@ai-sdk/amazon-bedrock";
import { createAnthropic } from "@ai-sdk/anthropic";

export type Said =
  { thinking: string; signature?: string } | { text: string } | { call: string; id: string; json: string };

/** With `breaksOff`, a stream ends in the middle of its last block. A number is an HTTP status. */
export type Canned = { blocks: Said[]; stop?: string; breaksOff?: boolean } | number;

const halves = (text: string): string[] => [text.slice(0, text.length >> 1), text.slice(text.length >> 1)];
const parsed = (json: string): unknown => (json.endsWith("}") ? JSON.parse(json) : {});
const stopOf = ({ blocks, stop }: Exclude<Canned, number>): string =>
  stop ?? (blocks.some((block) => "call" in block) ? "tool_use" : "end_turn");

function anthropicReply(canned: Exclude<Canned, number>, isStream: boolean): Response {
  const usage = { input_tokens: 10, cache_read_input_tokens: 4, output_tokens: 5 };
  const message = { type: "message", id: "msg", role: "assistant", model: "claude", usage };
  const blockOf = (block: Said): object => {
    if ("call" in block)
      return { type: "tool_use", id: block.id, name: block.call, input: isStream ? {} : parsed(block.json) };
    if ("text" in block) return { type: "text", text: isStream ? "" : block.text };
    return { type: "thinking", thinking: isStream ? "" : block.thinking, signature: isStream ? "" : block.signature };
  };
  if (!isStream) return Response.json({ ...message, content: canned.blocks.map(blockOf), stop_reason: stopOf(canned) });
  const deltasOf = (block: Said): object[] => {
    if ("call" in block) return halves(block.json).map((partial_json) => ({ type: "input_json_delta", partial_json }));
    if ("text" in block) return halves(block.text).map((text) => ({ type: "text_delta", text }));
    const signed = block.signature ? [{ type: "signature_delta", signature: block.signature }] : [];
    return [...halves(block.thinking).map((thinking) => ({ type: "thinking_delta", thinking })), ...signed];
  };
  const events = [
    { type: "message_start", message: { ...message, content: [] } },
    ...canned.blocks.flatMap((block, index) => [
      { type: "content_block_start", index, content_block: blockOf(block) },
      ...deltasOf(block).map((delta) => ({ type: "content_block_delta", index, delta })),
      { type: "content_block_stop", index },
    ]),
    { type: "message_delta", delta: { stop_reason: stopOf(canned) }, usage: { output_tokens: 5 } },
    { type: "message_stop" },
  ].slice(0, canned.breaksOff ? -3 : undefined);
  const body = events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join("");
  return new Response(body, { headers: { "content-type": "text/event-stream" } });
}

function bedrockReply(canned: Exclude<Canned, number>, isStream: boolean): Response {
  const usage = { inputTokens: 10, cacheReadInputTokens: 4, outputTokens: 5, totalTokens: 19 };
  const content = canned.blocks.map((block) => {
    if ("call" in block) return { toolUse: { toolUseId: block.id, name: block.call, input: parsed(block.json) } };
    return "text" in block
      ? block
      : { reasoningContent: { reasoningText: { text: block.thinking, signature: block.signature } } };
  });
  if (!isStream)
    return Response.json({ output: { message: { role: "assistant", content } }, stopReason: stopOf(canned), usage });
  const deltasOf = (block: Said): object[] => {
    if ("call" in block) return halves(block.json).map((input) => ({ toolUse: { input } }));
    if ("text" in block) return halves(block.text).map((text) => ({ text }));
    const signed = block.signature ? [{ signature: block.signature }] : [];
    return [...halves(block.thinking).map((text) => ({ text })), ...signed].map((reasoningContent) => ({
      reasoningContent,
    }));
  };
  const frames = [
    frame("messageStart", { role: "assistant" }),
    ...canned.blocks.flatMap((block, contentBlockIndex) => [
      ...("call" in block
        ? [
            frame("contentBlockStart", {
              contentBlockIndex,
              start: { toolUse: { toolUseId: block.id, name: block.call } },
            }),
          ]
        : []),
      ...deltasOf(block).map((delta) => frame("contentBlockDelta", { contentBlockIndex, delta })),
      frame("contentBlockStop", { contentBlockIndex }),
    ]),
    frame("messageStop", { stopReason: stopOf(canned) }),
    frame("metadata", { usage }),
  ].slice(0, canned.breaksOff ? -3 : undefined);
  return new Response(Buffer.concat(frames), { headers: { "content-type": "application/vnd.amazon.eventstream" } });
}

/** One message of AWS's binary event stream. */
function frame(type: string, payload: object): Buffer {
  const word = (value: number): Buffer => Buffer.from(value.toString(16).padStart(8, "0"), "hex");
  const summed = (bytes: Buffer): Buffer => Buffer.concat([bytes, word(crc32(bytes))]);
  const header = (name: string, value: string): Buffer =>
    Buffer.from([name.length, ...Buffer.from(name), 7, 0, value.length, ...Buffer.from(value)]);
  const headers = Buffer.concat([header(":message-type", "event"), header(":event-type", type)]);
  const body = Buffer.from(JSON.stringify(payload));
  const prelude = summed(Buffer.concat([word(16 + headers.length + body.length), word(headers.length)]));
  return summed(Buffer.concat([prelude, headers, body]));
}

export const HOSTS = ["anthropic", "bedrock"] as const;

/** A model of that package that gets these replies in turn, and the bodies that it sends. */
export function fakeHost(host: (typeof HOSTS)[number], script: Canned[]) {
  const bodies: { messages: { role: string; content: object[] }[]; [field: string]: unknown }[] = [];
  const fetch = async (url: unknown, init?: RequestInit): Promise<Response> => {
    const body = JSON.parse(init?.body as string) as (typeof bodies)[number];
    const canned = script[bodies.push(body) - 1] as Canned;
    if (typeof canned === "number")
      return Response.json({ message: "No." }, { status: canned, headers: { "retry-after": "0" } });
    return host === "anthropic"
      ? anthropicReply(canned, body.stream === true)
      : bedrockReply(canned, String(url).endsWith("-stream"));
  };
  const options = { fetch, apiKey: "fake", baseURL: "https://model.invalid" };
  const model =
    host === "anthropic"
      ? createAnthropic(options)("claude-sonnet-4-5")
      : createAmazonBedrock({ ...options, region: "eu-west-1" })("anthropic.claude-sonnet-4-5-20250929-v1:0");
  return { model, bodies };
}
