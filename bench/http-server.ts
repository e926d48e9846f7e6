// A server for http.bench.ts. In each turn the model calls one read tool, and then streams 30 words, 5 ms apart.
import { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { serve } from "@hono/node-server";
import { convertToModelMessages, isStepCount, streamText, tool as sdkTool, type UIMessage } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import { agent, memoryStore, tool, toolbox } from "toolhaft";
import { aiSdkModel } from "toolhaft/ai-sdk";
import { chatHandler } from "toolhaft/http";
import { sqliteStore } from "toolhaft/sqlite";
import { z } from "zod";

const [kind, file = ""] = process.argv.slice(2);
const description = "Look up an order.";
const input = z.object({ orderId: z.string() });
const execute = async () => ({ status: "sent" });

async function* partsOf(isAnswer: boolean) {
  if (isAnswer) {
    yield { type: "text-start", id: "t" };
    for (let word = 0; word < 30; word++) yield await sleep(5, { type: "text-delta", id: "t", delta: `word ${word} ` });
    yield { type: "text-end", id: "t" };
  } else yield { type: "tool-call", toolCallId: crypto.randomUUID(), toolName: "order", input: '{"orderId":"17"}' };
  const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };
  yield { type: "finish", finishReason: { unified: isAnswer ? "stop" : "tool-calls" }, usage };
}

const model = new MockLanguageModelV4();
// In place of the mock's own method, which keeps every request.
model.doStream = async ({ prompt }) => ({
  stream: Readable.toWeb(Readable.from(partsOf(prompt.at(-1)?.role === "tool"))) as ReadableStream,
});

async function sdkRoute(request: Request): Promise<Response> {
  const { messages } = (await request.json()) as { messages: UIMessage[] };
  const tools = { order: sdkTool({ description, inputSchema: input, execute }) };
  const result = streamText({
    model,
    tools,
    messages: await convertToModelMessages(messages),
    stopWhen: isStepCount(5),
  });
  return result.toUIMessageStreamResponse();
}

function ourRoute(): (request: Request) => Promise<Response> {
  const store = kind === "sqlite" ? sqliteStore(file) : memoryStore();
  const tools = toolbox([tool({ name: "order", description, input, effect: "read", execute })], { store });
  return chatHandler(agent({ name: "support", model: aiSdkModel(model), tools }), { context: () => ({}) });
}

serve(
  { fetch: kind === "sdk" ? sdkRoute : ourRoute(), hostname: "127.0.0.1", port: 0, overrideGlobalObjects: false },
  ({ port }) => process.send?.(`http://127.0.0.1:${port}/api/chat`),
);
process.on("message", () => {
  const { user, system } = process.cpuUsage();
  process.send?.({ cpu: (user + system) / 1000, rss: process.memoryUsage.rss() });
});
process.on("disconnect", () => process.exit());
