// The shop's own systems, as a fixed list of orders and a file of what was done to them.
import { appendFileSync, mkdirSync, readFileSync } from "node:fs";

export type Order = { id: string; item: string; total: number; status: string; refunded: number };
type Change = { customer: string; orderId: string; refund?: number; status?: string };

const ORDERS = [
  { id: "1042", item: "Espresso machine", total: 420, status: "Delivered" },
  { id: "1057", item: "Burr grinder", total: 140, status: "On its way" },
  { id: "1063", item: "House blend, 1 kg", total: 32, status: "Being packed" },
];

export const DATA = process.env.DATA_FOLDER ?? ".data";
const LEDGER = `${DATA}/ledger.jsonl`;
mkdirSync(DATA, { recursive: true });
appendFileSync(LEDGER, "");

export function record(change: Change): void {
  appendFileSync(LEDGER, `${JSON.stringify(change)}\n`);
}

export function ordersOf(customer: string): Order[] {
  const lines = readFileSync(/* turbopackIgnore: true */ LEDGER, "utf8").split("\n").filter(Boolean);
  const changes = lines.map((line) => JSON.parse(line) as Change).filter((change) => change.customer === customer);
  return ORDERS.map((order) => {
    const own = changes.filter(({ orderId }) => orderId === order.id);
    const refunded = own.reduce((sum, { refund = 0 }) => sum + refund, 0);
    return { ...order, refunded, status: own.findLast(({ status }) => status)?.status ?? order.status };
  });
}
