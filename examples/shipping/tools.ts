import { fromContext, steps, tool } from "toolhaft";
import { z } from "zod";
import type { Courier } from "./courier.js";

const DAY = 86_400_000;

export const ship = tool({
  name: "ship",
  description: "Ship an order.",
  input: z.object({ orderId: z.string() }),
  inject: { steps, courier: fromContext<Courier>(), shopUrl: fromContext<string>() },
  async execute({ orderId }, { steps, courier, shopUrl }) {
    const label = await steps.run("label", () => courier.send("label", orderId));
    const day = await steps.ask("day", { message: "Which day suits you?", schema: z.enum(["mon", "tue"]) });
    const scan = await steps.wait("pickup", {
      schema: z.object({ at: z.string() }),
      expiresIn: 14 * DAY,
      start: (id) => courier.send("pickup", orderId, { day, webhook: `${shopUrl}/answers/${id}` }),
    });
    return `Parcel ${label} was picked up on ${day} at ${scan.at}.`;
  },
});
