import type { Client, Transport } from "@modelcontextprotocol/client";
import { isRecord } from "../../../protocol/json.js";

const KINDS: unknown[] = ["text", "image", "audio", "resource", "resource_link"];
const watched = new WeakSet<Transport>();

/**
 * The client refuses a whole result over one field that breaks the protocol's types, and a write that did run would
 * then end as unknown. This mends a tool's result before the client checks it.
 */
export function mendLooseResults(client: Client, transport: Transport): void {
  if (watched.has(transport)) return;
  watched.add(transport);
  const { onmessage } = transport;
  transport.onmessage = (message, extra) => {
    if (!("result" in message) || !isToolResult(message.result)) return onmessage?.(message, extra);
    onmessage?.({ ...message, result: mended(message.result, client.getProtocolEra() === "modern") }, extra);
  };
}

function isToolResult(result: Record<string, unknown>): boolean {
  return "content" in result || "structuredContent" in result;
}

function mended(result: Record<string, unknown>, takesAnyValue: boolean): Record<string, unknown> {
  const { structuredContent, content, ...rest } = result;
  const blocks = [content ?? []].flat().map(mendedBlock);
  // Before 2026, structured content had to be an object.
  if (structuredContent !== undefined && (takesAnyValue || isRecord(structuredContent)))
    return { ...withoutNulls(rest), content: blocks, structuredContent };
  if (blocks.length === 0 && structuredContent != null) blocks.push(asText(structuredContent));
  return { ...withoutNulls(rest), content: blocks };
}

function mendedBlock(block: unknown): unknown {
  return isRecord(block) && KINDS.includes(block.type) ? withoutNulls(block, 1) : asText(block);
}

function asText(value: unknown): object {
  return { type: "text", text: typeof value === "string" ? value : JSON.stringify(value) };
}

/** Many languages write null for a field that is not set. `depth` is how many levels of nested objects to mend too. */
function withoutNulls(fields: Record<string, unknown>, depth = 0): Record<string, unknown> {
  const kept = Object.entries(fields).filter(([, value]) => value !== null);
  return Object.fromEntries(
    kept.map(([name, value]) => [name, depth > 0 && isRecord(value) ? withoutNulls(value, depth - 1) : value]),
  );
}
