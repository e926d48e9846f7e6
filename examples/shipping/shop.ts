// The shop keeps nothing in memory, so it can be killed at any moment, and any number of copies can share a store.
import { setTimeout as sleep } from "node:timers/promises";
import { SetupError, type Store, toolbox, type ToolResult } from "toolhaft";
import type { Courier } from "./courier.js";
import { type Server, serve } from "./http.js";
import { ship } from "./tools.js";

export type ShopOptions = { store: Store; courier: Courier; onResumed?: (result: ToolResult) => void };

export async function startShop({ store, courier, onResumed }: ShopOptions): Promise<Server> {
  // A real shop signs its customers in, and gives each their own actor.
  const box = toolbox([ship], { store, actor: "shared" });

  const server: Server = await serve(async ({ method, path: [route, id = ""], body }) => {
    switch (`${method} ${route}`) {
      case "POST orders":
        return shipOrder(id);
      case "GET questions":
        return box.pauses({ kind: "question" });
      case "POST answers":
        // The customer and the courier both answer here. Each was given only the id of their own pause.
        return box.answer(id, body);
      default:
        throw new SetupError("There is no such route.");
    }
  });
  const context = { courier, shopUrl: server.url };

  /** A model would make this call. The key makes a repeat the same call. */
  async function shipOrder(orderId: string): Promise<object> {
    const call = { id: "call_1", name: "ship", arguments: { orderId } };
    // The pauses stay here, since the customer must not learn the id of the courier's event.
    const { status, content } = await box.execute(call, { context, key: `ship ${orderId}` });
    return { status, content };
  }

  /** After a crash in the middle of a step, only the courier knows whether that step happened. */
  async function settleLostSteps(): Promise<void> {
    for (const { id, name, input } of await box.unknownOutcomes()) {
      const reference = await courier.find(name, (input as { orderId: string }).orderId);
      await box.settle(id, reference === undefined ? { happened: false } : { happened: true, value: reference });
    }
  }

  const closing = new AbortController();
  async function keepResuming(): Promise<void> {
    while (!closing.signal.aborted) {
      try {
        await settleLostSteps();
        for (const result of await box.resumeReady({ context: () => context })) onResumed?.(result);
      } catch (error) {
        console.error(error);
      }
      await sleep(100);
    }
  }
  const resuming = keepResuming();

  return {
    url: server.url,
    async close() {
      closing.abort();
      await Promise.all([resuming, server.close()]);
    },
  };
}
