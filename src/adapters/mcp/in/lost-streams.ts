import type { RequestId, Transport } from "@modelcontextprotocol/client";
import { cancelledBy } from "../messages.js";

const watched = new WeakSet<Transport>();

/** Over HTTP the client goes on waiting for an answer whose stream has broken. This fails such a call at once. */
export function failOnLostStreams(transport: Transport): void {
  if (!transport.hasPerRequestStream || watched.has(transport)) return;
  watched.add(transport);
  const waiting = new Set<RequestId | undefined>();
  const { onmessage } = transport;
  const send = transport.send.bind(transport);

  transport.onmessage = (message, extra) => {
    if (!("method" in message)) waiting.delete(message.id);
    onmessage?.(message, extra);
  };
  transport.send = (message, options) => {
    waiting.delete(cancelledBy(message));
    if (!("id" in message && "method" in message && message.method === "tools/call")) return send(message, options);
    const { id } = message;
    waiting.add(id);
    options?.requestSignal?.addEventListener("abort", () => waiting.delete(id));
    const onRequestStreamEnd = (): void => {
      options?.onRequestStreamEnd?.();
      if (waiting.delete(id))
        onmessage?.({ jsonrpc: "2.0", id, error: { code: -32000, message: "Connection closed" } });
    };
    return send(message, { ...options, onRequestStreamEnd }).catch((thrown: unknown) => {
      waiting.delete(id);
      throw thrown;
    });
  };
}
