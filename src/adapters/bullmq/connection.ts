import type { Redis, RedisOptions } from "ioredis";
import { SetupError } from "../../protocol/errors.js";
import { isRecord } from "../../protocol/json.js";
import { optionalPeer } from "../peer.js";

/** A `redis://` or `rediss://` URL, ioredis options (with or without `url`), or an ioredis client to copy. */
export type RedisConnection = string | object;

export type Connect = (overrides?: Pick<RedisOptions, "autoResendUnfulfilledCommands" | "autoResubscribe">) => Redis;

export const bullmq = optionalPeer<typeof import("bullmq")>("bullmq", () => require("bullmq"));
const ioredis = optionalPeer<typeof import("ioredis")>("ioredis", () => require("ioredis"));

// Deadlines decide when to give up, so a connection never does.
const PERSISTENT = {
  maxRetriesPerRequest: null,
  enableOfflineQueue: true,
  autoResubscribe: true,
  lazyConnect: false,
  commandTimeout: undefined,
  disconnectTimeout: 200,
  retryStrategy: (tries: number) => Math.min(tries * 50, 500),
} satisfies RedisOptions;

/** Checks the connection now, and gives the function that opens one. `owner` names the caller, for errors. */
export function connector(owner: string, connection: RedisConnection): Connect {
  const { Redis } = ioredis(owner);
  const { url, ...options } = optionsOf(owner, connection);
  // The URL may hold a password, so the error does not quote it.
  if (url !== undefined && !(/^rediss?:\/\//.test(url) && URL.canParse(url))) {
    throw new SetupError(
      `${owner} was given a Redis URL that it cannot read. Write it as redis://HOST:PORT or rediss://HOST:PORT.`,
    );
  }
  if (options.keyPrefix)
    throw new SetupError(`${owner} cannot use "keyPrefix". Use another database, or name the queue or the bus.`);
  return (overrides) => {
    const settings = { ...options, ...PERSISTENT, ...overrides, replyMapping: "legacy" as const };
    return url === undefined ? new Redis(settings) : new Redis(url, settings);
  };
}

function optionsOf(owner: string, connection: unknown): RedisOptions & { url?: string } {
  if (typeof connection === "string") return { url: connection };
  if (!isRecord(connection))
    throw new SetupError(`${owner} needs a connection: a Redis URL, ioredis options or an ioredis client.`);
  if (typeof connection.duplicate !== "function") return connection;
  if (typeof connection.defineCommand === "function" && !connection.isCluster)
    return connection.options as RedisOptions;
  throw new SetupError(
    `${owner} takes no Redis Cluster client, nor a client of another library than ioredis. Give one server's URL.`,
  );
}

/** What goes in front of a channel's name. Redis has one set of channels for all its databases. */
export function channelPrefix(client: Redis, kind: "queue" | "bus", name: string): string {
  return `toolhaft:${client.options.db ?? 0}:${kind}:${name}:`;
}

/** Reads a message. Anyone may publish to a channel, and what is not a JSON object is passed over. */
export function parseMessage<Message>(text: string): Message | undefined {
  try {
    const message: unknown = JSON.parse(text);
    return isRecord(message) ? (message as Message) : undefined;
  } catch {
    return undefined;
  }
}

/** For work whose failure something else makes up for. */
export function ignore(): void {}
