import { join } from "node:path";
import { Redis } from "ioredis";
import type { Store, Toolbox, ToolCall, ToolResult } from "toolhaft";
import { queuedTools, type QueuedTools, toolWorker, type ToolWorker, type ToolWorkerOptions } from "toolhaft/bullmq";
import { sqliteStore } from "toolhaft/sqlite";
import { afterAll, beforeAll, beforeEach, onTestFinished, vi } from "vitest";
import { folderWith } from "../../support/command.js";
import { type RedisServer, startRedis } from "../../support/redis.js";

export type Harness = {
  redis: RedisServer;
  /** Each test has a queue of its own. */
  queue: string;
  /** What this test's workers gave to `onError`. */
  errors: Error[];
  tools<Context>(box: Toolbox<Context>, options?: { lockPerWorker?: boolean }): QueuedTools<Context>;
  worker<Context>(box: Toolbox<Context>, options?: Partial<ToolWorkerOptions<Context>>): ToolWorker;
  client(): Redis;
};

/** One Redis for a file's tests. What a test opens is closed when it ends. */
export function useRedis(): Harness {
  let tests = 0;
  const harness = {
    tools(box, options) {
      const tools = queuedTools(box, { connection: harness.redis.url, queue: harness.queue, ...options });
      onTestFinished(() => tools.close());
      return tools;
    },
    worker<Context>(box: Toolbox<Context>, options = {}) {
      const { redis, queue, errors } = harness;
      const settings = { connection: redis.url, queue, onError: (error: Error) => errors.push(error), ...options };
      const worker = toolWorker(box, settings as unknown as ToolWorkerOptions<Context>);
      onTestFinished(() => worker.close());
      return worker;
    },
    client() {
      const client = new Redis(harness.redis.url).on("error", () => {});
      onTestFinished(() => client.disconnect());
      return client;
    },
  } as Harness;
  beforeAll(async () => void (harness.redis = await startRedis()));
  beforeEach(() => void Object.assign(harness, { queue: `queue-${++tests}`, errors: [] }));
  afterAll(() => harness.redis.stop());
  return harness;
}

export function durableStore(): Store {
  return sqliteStore(join(folderWith(), "store.db"));
}

export function call(name: string, input: string | object = {}): ToolCall {
  return { id: "call_1", name, arguments: input };
}

export function codeOf(result: ToolResult): string {
  return result.status === "error" ? result.error.code : result.status;
}

export function approvalIdOf(result: ToolResult): string {
  if (result.status !== "pending") throw new Error(`Expected a pause, and got ${codeOf(result)}.`);
  return result.approval.id;
}

export async function until(condition: () => unknown): Promise<void> {
  await vi.waitUntil(condition, { timeout: 60_000, interval: 10 });
}

/** A promise that the test settles. */
export function gate(): { opened: Promise<void>; open(): void } {
  let open!: () => void;
  return { opened: new Promise((resolve) => (open = resolve)), open };
}
