import type { ToolResult } from "../protocol/result.js";
import type { Call } from "./call.js";

/** A read's result, or the run that will give it. It resolves to nothing if that run has nothing to share. */
export type CachedRead = {
  readonly tool: Call["tool"];
  /** The call that will give the result, until it has. */
  leader: Call | undefined;
  readonly result: Promise<ToolResult | undefined>;
  expiresAt: number;
};

const CAPACITY = 1000;

/** The cached reads of one toolbox, least recently used first. */
export type ReadCache = Map<string, CachedRead>;

export function recall(cache: ReadCache, key: string): CachedRead | undefined {
  const read = cache.get(key);
  cache.delete(key);
  if (!read || read.expiresAt <= Date.now()) return undefined;
  cache.set(key, read);
  return read;
}

export function remember(cache: ReadCache, key: string, read: CachedRead): void {
  cache.set(key, read);
  if (cache.size > CAPACITY) cache.delete(cache.keys().next().value as string);
}
