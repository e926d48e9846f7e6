import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import type { Store, ToolResult } from "toolhaft";
import { expect } from "vitest";
import { intercept } from "./intercept.js";
import { LEASE } from "./model.js";
import { caller, ENDINGS, LARGE, retryOnce, till } from "./till.js";

const CALLS = [
  { id: "call", name: "refund", arguments: { amount: 1 } },
  { id: "call", name: "refund", arguments: { amount: LARGE } },
  { id: "call", name: "close_account", arguments: {} },
];

const anyClient = fc.record({
  endings: fc.array(fc.constantFrom("pays", "pays", ...ENDINGS), { minLength: 4, maxLength: 4 }),
  approves: fc.constantFrom(true, true, true, false),
  retries: fc.boolean(),
});
const anyWeather = fc.constantFrom(...Array<string>(10).fill("fair"), "late", "stalled", "lost", "unheard");

/**
 * Clients race to make, decide and resume one call, while the store fails, loses replies and stalls past the lease.
 * No order is predicted: what must hold in every order is checked.
 */
export async function checkInStorm(store: Store, numRuns: number): Promise<void> {
  let largeStarts = 0;
  const property = fc.asyncProperty(
    fc.constantFrom(...CALLS),
    fc.array(anyClient, { minLength: 2, maxLength: 4 }),
    fc.infiniteStream(anyWeather),
    async (call, clients, weather) => {
      const stormy = intercept(store, async (_step, perform) => {
        const now: unknown = weather.next().value;
        if (now === "lost") throw new Error("The store is down.");
        if (now === "late") await sleep(2 * LEASE);
        const answer = await perform();
        if (now === "stalled") await sleep(2 * LEASE);
        if (now === "unheard") throw new Error("The store's reply was lost.");
        return answer;
      });
      const user = crypto.randomUUID();
      const starts: number[] = [];
      const approvals = new Set<string>();
      const decisions: boolean[] = [];

      await Promise.all(
        clients.map(async ({ endings, approves, retries }) => {
          const box = till(stormy, retries ? [retryOnce] : []);
          let result: ToolResult | undefined;
          for (const ending of endings) {
            const options = caller(user, ending, (amount) => starts.push(amount));
            if (result?.status !== "pending") {
              result = await box.execute(call, { ...options, key: "once" });
              continue;
            }
            const { id } = result.approval;
            approvals.add(id);
            await box.decide(id, { approved: approves }).then(
              () => decisions.push(approves),
              () => {},
            );
            result = await box.resume(id, options).catch(() => undefined);
          }
        }),
      );

      expect(starts).toEqual([...new Set(starts)]);
      expect(decisions.length).toBeLessThanOrEqual(1);
      if (!starts.includes(LARGE)) return;
      largeStarts++;
      const stored = await Promise.all([...approvals].map((id) => till(store).approval(id)));
      expect(stored.map((approval) => approval?.decision?.approved)).toEqual([true]);
    },
  );
  await fc.assert(property, { seed: 4, numRuns });
  expect(largeStarts).toBeGreaterThan(0);
}
