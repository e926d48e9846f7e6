import { generateText, type ModelMessage, stepCountIs, tool } from "ai";
import { aiSdkModel } from "../../test/support/framework-models.js";
import { type Library, REFUND, SETTLE, SHORT } from "./library.js";

export const aiSdk: Library = {
  name: "AI SDK",
  fixes: {
    anotherUser: "an `experimental_toolApprovalSecret` for each user",
    hugeOutput: "a `toModelOutput` that cuts",
  },
  async start({ input: inputSchema, needsApproval, script, signal, fix, ...trial }) {
    const refund = tool({
      description: REFUND.description,
      inputSchema,
      execute: (order) => trial.refund(order),
      toModelOutput:
        fix === "hugeOutput" ? ({ output }) => ({ type: "text", value: output.slice(0, SHORT) }) : undefined,
    });
    const settle = tool({
      description: SETTLE.description,
      inputSchema,
      execute: (order, options) => refund.execute(order, options),
    });
    const send = (messages: ModelMessage[], user: string) =>
      generateText({
        model: aiSdkModel(script),
        tools: { refund, settle },
        toolApproval: needsApproval ? { refund: "user-approval" } : undefined,
        experimental_toolApprovalSecret:
          fix === "anotherUser" ? `a secret of at least 32 bytes for ${user}` : undefined,
        stopWhen: stepCountIs(3),
        abortSignal: signal,
        messages,
      });
    const prompt: ModelMessage = { role: "user", content: "Go." };
    const { content, responseMessages } = await send([prompt], "alice");
    const asked = content.find((part) => part.type === "tool-approval-request");
    if (!asked) return undefined;
    const answer = { type: "tool-approval-response", approvalId: asked.approvalId, approved: true } as const;
    return (user) => send([prompt, ...responseMessages, { role: "tool", content: [answer] }], user);
  },
};
