import { fromContext, retrieverTool, runtime, tool, toolbox, ToolError } from "toolhaft";
import { z } from "zod";
import { findPolicies } from "./policies.js";
import type { Customer, Database, Order } from "./shop.js";

// The model never sees these, so it cannot ask for another customer's orders.
const customer = fromContext<Customer>();
const db = fromContext<Database>();

const orderId = z.string().describe("The order's number, such as 1042.");

export const listOrders = tool({
  name: "list_orders",
  description: "List all of the customer's orders. Use it when they do not know an order's number.",
  inject: { customer, db },
  effect: "read",
  execute: (_input, { customer, db }) => db.ordersOf(customer.id),
  toModel: (orders) => orders.map(describe).join("\n") || "The customer has no orders.",
});

export const lookupOrder = tool({
  name: "lookup_order",
  description: "Get the item, delivery status and refunded amount of one order, by its number.",
  input: z.object({ orderId }),
  inject: { customer, db },
  effect: "read",
  execute: ({ orderId }, { customer, db }) => findOrder(db, customer, orderId),
  toModel: (order) => describe(order),
});

export const searchPolicies = retrieverTool(findPolicies, {
  name: "search_policies",
  description: "Search the shop's rules on returns, damage, delivery and warranty.",
  format: ({ title, text }) => `${title}: ${text}`,
  separator: "\n",
});

export const refund = tool({
  name: "refund",
  description: "Refund part or all of an order. Use it only after the customer has confirmed the amount.",
  input: z.object({
    orderId,
    amount: z.number().min(0.01).describe("In dollars."),
    reason: z.string().default("Not given").describe("Why, in a few words."),
  }),
  inject: { customer, db, key: runtime.idempotencyKey },
  approval: ({ amount }) => amount > 50,
  lock: ({ orderId }) => `order ${orderId}`,
  execute({ orderId, amount, reason }, { customer, db, key }) {
    const order = findOrder(db, customer, orderId);
    const cents = Math.round(amount * 100);
    const left = order.total - order.refunded;
    if (cents > left) throw new ToolError(`Only ${dollars(left)} of order ${orderId} is left to refund.`);
    return db.refund(order, cents, reason, key);
  },
  toModel: (receipt) => `Refunded ${dollars(receipt.amount)} on order ${receipt.orderId}. Receipt ${receipt.id}.`,
});

export default toolbox([listOrders, lookupOrder, searchPolicies, refund], { actor: ({ customer }) => customer.id });

function findOrder(db: Database, customer: Customer, id: string): Order {
  const order = db.ordersOf(customer.id).find((order) => order.id === id);
  if (!order) throw new ToolError(`This customer has no order ${id}. Use list_orders to see theirs.`);
  return order;
}

function describe({ id, item, status, total, refunded }: Order): string {
  return `Order ${id}: ${item}; ${status}; ${dollars(total)} paid, ${dollars(refunded)} refunded.`;
}

function dollars(cents: number): string {
  return `$${(cents / 100).toFixed(2)}`;
}
