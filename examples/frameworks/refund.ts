// The one toolbox behind the AI SDK, LangChain and OpenAI Agents examples.
import { fromContext, tool, toolbox } from "toolhaft";
import { z } from "zod";

export const refunds: string[] = [];

const refund = tool({
  name: "refund",
  description: "Refund part or all of an order.",
  input: z.object({ order: z.string(), amount: z.number().positive() }),
  inject: { user: fromContext<string>() },
  approval: ({ amount }) => amount > 50,
  execute({ order, amount }, { user }) {
    refunds.push(`${amount} to ${user} for order ${order}`);
    return "Refunded.";
  },
});

export const box = toolbox([refund], { actor: ({ user }) => user });
