export type { RedisConnection } from "./connection.js";
export { type QueuedTools, queuedTools, type QueuedToolsOptions } from "./queued-tools.js";
export { type RedisBus, redisBus, type RedisBusOptions } from "./redis-bus.js";
export { type ToolWorker, toolWorker, type ToolWorkerOptions } from "./tool-worker.js";
