import { type Customer, Database } from "./shop.js";

/** A server would take the customer from its session. */
export default function context(): { customer: Customer; db: Database } {
  return { customer: { id: "c-7", name: "Sample Customer" }, db: new Database() };
}
