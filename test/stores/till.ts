import { fromContext, type Middleware, runtime, type Store, tool, toolbox, ToolError, type ToolResult } from "toolhaft";
import { z } from "zod";

export const LARGE = 100;

/** What a refund does once it has started, or "early" for a caller that has given up before it can. */
export const ENDINGS = ["pays", "declines", "breaks", "aborts", "early"] as const;
export type Ending = (typeof ENDINGS)[number];

const refund = tool({
  name: "refund",
  description: "Refunds an amount.",
  input: z.object({ amount: z.number() }),
  inject: { user: fromContext<string>(), pay: fromContext<(amount: number) => Promise<string>>() },
  approval: ({ amount }) => amount >= LARGE,
  execute: ({ amount }, { pay }) => pay(amount),
});

const closeAccount = tool({
  name: "close_account",
  description: "Makes a small refund, then a large one.",
  effect: "idempotent",
  retry: { attempts: 2, delay: 0 },
  inject: { tools: runtime.tools.required() },
  execute: async (_input, { tools }) => [
    await tools.call(refund, { amount: 1 }),
    await tools.call(refund, { amount: LARGE }),
  ],
});

export const retryOnce: Middleware = async (call, next) => {
  const result = await next(call);
  return result.status === "error" ? next(call) : result;
};

export const till = (store: Store, middleware: Middleware[] = []) =>
  toolbox([refund, closeAccount], { store, middleware, actor: ({ user }) => user });

export function caller(user: string, ending: Ending, onStart: (amount: number) => void) {
  const controller = new AbortController();
  if (ending === "early") controller.abort();
  async function pay(amount: number): Promise<string> {
    onStart(amount);
    if (ending === "declines") throw new ToolError("The card was declined.");
    if (ending === "breaks") throw new Error("The connection was reset.");
    if (ending === "pays") return "paid";
    controller.abort();
    return new Promise(() => {});
  }
  return { context: { user, pay }, signal: controller.signal };
}

export function outcomeOf(result: ToolResult): string {
  return result.status === "error" ? result.error.code : result.status;
}
