import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Redis } from "ioredis";
import { Pool } from "pg";
import { textOf, toolbox, type ToolEvent, type ToolResult } from "toolhaft";
import { queuedTools } from "toolhaft/bullmq";
import { postgresStore } from "toolhaft/postgres";
import { expect, onTestFinished, test } from "vitest";
import { createDatabase } from "../../support/database.js";
import { LONG } from "../../support/long.js";
import { startRedis } from "../../support/redis.js";
import { codeOf, until } from "./harness.js";
import { shopOn } from "./processes.js";
import box from "./shop.js";

// A worker is killed after each thousand calls, and Redis after every third thousand.
const KILLS = LONG ? 9 : 3;
const CALLS = (KILLS + 1) * 1000;
const KINDS = ["read", "write", "idempotent", "write"] as const;
const kindOf = (number: number): string => KINDS[number % KINDS.length] as string;

function tally<Item>(items: Iterable<Item>): Map<Item, number> {
  const counts = new Map<Item, number>();
  for (const item of items) counts.set(item, (counts.get(item) ?? 0) + 1);
  return counts;
}

test("every call gets one result through kills and Redis restarts, and no write starts twice", async () => {
  const [redis, database] = await Promise.all([startRedis({ persist: true }), createDatabase()]);
  onTestFinished(() => redis.stop());
  const shop = shopOn("--redis", redis.url, "--store", database, "--lease", "3000");
  const workers = await Promise.all([shop.startWorker(), shop.startWorker(), shop.startWorker()]);

  // All that Redis sees: its log holds every write, deleted or not, and channels are watched.
  const [stored, published]: [string[], string[]] = [[], []];
  const logs = join(redis.folder, "appendonlydir");
  const readLog = (): unknown =>
    stored.push(...readdirSync(logs).map((file) => readFileSync(join(logs, file), "latin1")));
  const watcher = new Redis(redis.url, { maxRetriesPerRequest: null }).on("error", () => {});
  onTestFinished(() => watcher.disconnect());
  await watcher
    .on("pmessage", (_pattern: string, _channel: string, text: string) => published.push(text))
    .psubscribe("*");

  const pool = new Pool({ connectionString: database });
  const tools = queuedTools(box, { connection: redis.url });
  onTestFinished(() => tools.close().then(() => pool.end()));
  const ends: string[] = [];
  const onEvent = (event: ToolEvent): unknown => event.type === "call_end" && ends.push(event.callId);
  const remote = toolbox(tools, { store: postgresStore(pool), onEvent, limits: { concurrency: Infinity } });

  const results: ToolResult[] = [];
  const numbers = Array.from({ length: CALLS }).keys();
  async function callInTurn(): Promise<void> {
    for (const number of numbers) {
      const context = { user: { id: `user-${number % 7}`, token: "secret-token-of-the-caller" } };
      const request = { id: String(number), name: kindOf(number), arguments: { number, wait: 10 } };
      results[number] = await remote.execute(request, { context, key: number % 3 === 0 ? request.id : undefined });
    }
  }
  async function breakThings(): Promise<void> {
    for (let round = 1; round <= KILLS; round++) {
      await until(() => ends.length >= round * 1000);
      if (round % 3 === 0) {
        // The second time, it comes back with no data.
        await redis.halt();
        if (round === 6) readLog();
        await redis.start({ empty: round === 6 });
      }
      workers[round % 3]?.child.kill("SIGKILL");
      workers[round % 3] = await shop.startWorker();
    }
  }
  await Promise.all([breakThings(), ...Array.from({ length: 128 }, callInTurn)]);
  readLog();

  expect([ends.length, new Set(ends).size]).toEqual([CALLS, CALLS]);
  const starts = tally(shop.starts());
  const wrong = results.filter((result, number) => {
    const times = starts.get(number) ?? 0;
    const isRight = textOf(result) === `${number} for user-${number % 7}`;
    if (result.name !== "write") return !isRight;
    return isRight ? times !== 1 : times > 1 || codeOf(result) !== "outcome_unknown";
  });
  expect(wrong).toEqual([]);

  // The faults did strike running calls, and cost no more writes than the killed workers could hold.
  const lost = results.filter((result) => textOf(result).includes("was lost")).length;
  const repeated = [...starts.values()].filter((times) => times > 1).length;
  expect(lost).toBeGreaterThan(0);
  expect(lost).toBeLessThanOrEqual(KILLS * 16);
  expect(repeated).toBeGreaterThan(0);

  for (const seen of [stored, published]) {
    expect(seen.some((text) => text.includes("user-3"))).toBe(true);
    expect(seen.filter((text) => text.includes("secret-")).length).toBe(0);
  }
  console.log({ ...Object.fromEntries(tally(results.map(codeOf))), lost, repeated });
});
