// Run with: npx jiti examples/ai-sdk/main.ts
import { generateText, type ModelMessage } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import { repairToolCall, toAiSdk } from "toolhaft/ai-sdk";
import { box, refunds } from "../frameworks/refund.js";

// Stands in for a provider's model. It asks for a refund, with a trailing comma and a quoted number.
const call = { toolCallId: "call_1", toolName: "refund", input: '{"order": "17", "amount": "80",}' };
const model = new MockLanguageModelV4({
  doGenerate: async ({ prompt }) => ({
    content: prompt.at(-1)?.role === "tool" ? [{ type: "text", text: "Done." }] : [{ type: "tool-call", ...call }],
    finishReason: { unified: "stop", raw: undefined },
    usage: {
      inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
      outputTokens: { total: 0, text: 0, reasoning: 0 },
    },
    warnings: [],
  }),
});

const settings = { model, tools: toAiSdk(box, { context: { user: "alice" } }), repairToolCall };
const messages: ModelMessage[] = [{ role: "user", content: "Refund order 17." }];
const paused = await generateText({ ...settings, messages });
messages.push(...paused.responseMessages);

for (const part of paused.content) {
  if (part.type !== "tool-approval-request") continue;
  console.log("Approve?", JSON.stringify(part.toolCall.input));
  messages.push({
    role: "tool",
    content: [{ type: "tool-approval-response", approvalId: part.approvalId, approved: true }],
  });
}

// A double click sends the approval twice.
await Promise.all([generateText({ ...settings, messages }), generateText({ ...settings, messages })]);
console.log(refunds);
