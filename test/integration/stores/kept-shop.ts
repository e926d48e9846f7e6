import { agent, fromContext, runtime, type Store, tool, toolbox, ToolError } from "toolhaft";
import { type ScriptStep, scriptedModel } from "toolhaft/testing";
import { z } from "zod";

/** The time at which the kept databases believe that they were written. */
export const WRITTEN_AT = Date.UTC(2026, 0, 1);
export const context = { user: "ann" };

/** The program that writes the kept databases and reads them again. `pay` is told of each refund that starts. */
export function keptShop(store: Store, script: ScriptStep[], pay: (order: string) => unknown) {
  const input = z.object({ order: z.string(), amount: z.number() });
  const refund = tool({
    name: "refund",
    description: "Refunds an order.",
    input,
    inject: { user: fromContext<string>() },
    approval: ({ amount }) => amount > 50,
    async execute({ order, amount }) {
      await pay(order);
      if (order === "declined") throw new ToolError("The card was declined.");
      return { order, amount, note: "Remboursé ✓" };
    },
  });
  const closeAccount = tool({
    name: "close_account",
    description: "Refunds the fee, then the order.",
    input,
    effect: "idempotent",
    inject: { tools: runtime.tools.required() },
    async execute({ order, amount }, { tools }) {
      await tools.call(refund, { order: `${order} fee`, amount: 1 });
      return tools.call(refund, { order, amount });
    },
  });
  const box = toolbox([refund, closeAccount], { store, actor: ({ user }) => user });
  const model = scriptedModel(script);
  return {
    box,
    model,
    support: agent({ model, tools: box }),
    refund: (order: string, amount: number) =>
      box.execute({ id: order, name: "refund", arguments: { order, amount } }, { context, key: order }),
  };
}
