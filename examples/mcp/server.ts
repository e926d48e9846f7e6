import { fromContext, tool, toolbox } from "toolhaft";
import { serveStdio } from "toolhaft/mcp";
import { z } from "zod";

const refund = tool({
  name: "refund",
  description: "Refund part or all of an order.",
  input: z.object({ orderId: z.string(), amount: z.number().positive() }),
  inject: { user: fromContext<string>() },
  approval: ({ amount }) => amount > 50,
  execute({ orderId, amount }, { user }) {
    console.log(`refunding order ${orderId}`); // goes to standard error
    return `Refunded ${amount} to ${user}.`;
  },
});

await serveStdio(toolbox([refund], { actor: ({ user }) => user }), { name: "shop", context: { user: "alice" } });
