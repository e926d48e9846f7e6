import { clientTool, fromContext, steps, tool, ToolError } from "toolhaft";
import { z } from "zod";
import { type Order, ordersOf, record } from "./shop";

const REVIEW_ABOVE = 50;
const customer = fromContext<string>();
const orderId = z.string();

function orderOf(customer: string, id: string): Order {
  const order = ordersOf(customer).find((each) => each.id === id);
  if (!order) throw new ToolError(`There is no order ${id} on this account.`);
  return order;
}

const listOrders = tool({
  name: "list_orders",
  description: "List the customer's orders.",
  effect: "read",
  inject: { customer },
  execute: (_input, { customer }) => ordersOf(customer),
  toUi: (orders) => `Found ${orders.length} orders.`,
});

const refund = tool({
  name: "refund",
  description: "Refund part or all of an order.",
  input: z.object({ orderId, amount: z.number().positive().describe("In dollars."), reason: z.string() }),
  inject: { customer },
  approval: {
    from: "reviewer",
    when: ({ amount }) => amount > REVIEW_ABOVE,
    message: `Refunds above $${REVIEW_ABOVE} need a supervisor.`,
  },
  lock: ({ orderId }) => orderId,
  execute({ orderId, amount }, { customer }) {
    const { total, refunded } = orderOf(customer, orderId);
    if (amount > total - refunded) throw new ToolError(`Only $${total - refunded} is left to refund on this order.`);
    record({ customer, orderId, refund: amount });
    return `Refunded $${amount} on order ${orderId}.`;
  },
  // The model is also told what a supervisor changed, in words that are not meant for the customer.
  toUi: (outcome) => outcome,
});

const cancelOrder = tool({
  name: "cancel_order",
  description: "Cancel an order that has not been sent yet. The customer is asked to confirm.",
  input: z.object({ orderId }),
  inject: { customer },
  approval: { from: "caller", message: ({ orderId }) => `Cancel order ${orderId}? This cannot be undone.` },
  execute({ orderId }, { customer }) {
    if (orderOf(customer, orderId).status !== "Being packed") throw new ToolError("It is too late to cancel that.");
    record({ customer, orderId, status: "Cancelled" });
    return `Cancelled order ${orderId}.`;
  },
});

const moveDelivery = tool({
  name: "move_delivery",
  description: "Move the delivery of an order. The customer is asked for the day.",
  input: z.object({ orderId }),
  inject: { customer, steps },
  async execute({ orderId }, { customer, steps }) {
    orderOf(customer, orderId);
    const schema = z.enum(["Monday", "Wednesday", "Friday"]);
    const day = await steps.ask("day", { message: "Which day suits you?", schema });
    await steps.run("book the courier", () => record({ customer, orderId, status: `Arrives on ${day}` }));
    return `Order ${orderId} now arrives on ${day}.`;
  },
});

const getTimeZone = clientTool({
  name: "get_time_zone",
  description: "Get the customer's time zone from their browser.",
  effect: "read",
  output: z.string().max(64),
});

export const tools = [listOrders, refund, cancelOrder, moveDelivery, getTimeZone] as const;
