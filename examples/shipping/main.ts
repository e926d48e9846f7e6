// Plays a customer and a courier against the shop. See README.md.
import { EventEmitter, once } from "node:events";
import pg from "pg";
import { type Pause, textOf, type ToolResult } from "toolhaft";
import { postgresStore } from "toolhaft/postgres";
import { courierAt, startCourier } from "./courier.js";
import { post } from "./http.js";
import { startShop } from "./shop.js";

const pool = new pg.Pool({ connectionString: process.argv[2] });
const results = new EventEmitter<{ resumed: [ToolResult] }>();
const courier = await startCourier();
const shop = await startShop({
  store: postgresStore(pool),
  courier: courierAt(courier.url),
  onResumed: (result) => results.emit("resumed", result),
});

async function answer(url: string, value: unknown): Promise<ToolResult> {
  const [[result]] = await Promise.all([once(results, "resumed"), post(url, value)]);
  return result as ToolResult;
}

await post(`${shop.url}/orders/${crypto.randomUUID()}`);
const questions = (await (await fetch(`${shop.url}/questions`)).json()) as Pause[];
const question = questions.at(-1) as Pause;
console.log(`The shop asks: ${question.message}`);
await answer(`${shop.url}/answers/${question.id}`, "tue");

const { day, webhook } = courier.purchases.at(-1) as { day: string; webhook: string };
console.log(`The courier is booked for ${day}, and calls the webhook.`);
console.log(textOf(await answer(webhook, { at: "09:30" })));

await Promise.all([shop.close(), courier.close()]);
await pool.end();
