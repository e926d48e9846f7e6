export type Customer = { id: string; name: string };

/** Amounts are in cents. */
export type Order = {
  id: string;
  customerId: string;
  item: string;
  status: "shipped" | "delivered";
  total: number;
  refunded: number;
};

export type Receipt = { id: string; orderId: string; amount: number; reason: string };

const ORDERS: readonly Order[] = [
  { id: "1042", customerId: "c-7", item: "Stoneware mugs, set of 4", status: "delivered", total: 4800, refunded: 0 },
  { id: "1057", customerId: "c-7", item: "Espresso grinder", status: "delivered", total: 18900, refunded: 0 },
  { id: "1063", customerId: "c-7", item: "Paper filters", status: "shipped", total: 650, refunded: 0 },
  { id: "1050", customerId: "c-9", item: "Gooseneck kettle", status: "delivered", total: 7400, refunded: 0 },
];

/** The shop's database. It is in memory, so each process starts with the same orders. */
export class Database {
  readonly #orders = ORDERS.map((order) => ({ ...order }));
  readonly #receipts = new Map<string, Receipt>();

  ordersOf(customerId: string): Order[] {
    return this.#orders.filter((order) => order.customerId === customerId);
  }

  /** Pays once for each key, as a payment service does. */
  refund(order: Order, amount: number, reason: string, key: string): Receipt {
    const earlier = this.#receipts.get(key);
    if (earlier) return earlier;
    const receipt = { id: `R-${this.#receipts.size + 1}`, orderId: order.id, amount, reason };
    order.refunded += amount;
    this.#receipts.set(key, receipt);
    return receipt;
  }
}
