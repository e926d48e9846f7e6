import { deriveKey } from "../../journal/keys.js";
import { canonicalJson } from "../../protocol/json.js";
import type { ToolResult } from "../../protocol/result.js";
import { actorOf } from "../actor.js";
import type { Call } from "../call.js";
import type { CachedRead, ReadCache } from "../read-cache.js";
import { copyOf, replayOf } from "../replay.js";
import { within } from "../waiting.js";

export function consultCache(call: Call): Promise<ToolResult | undefined> | undefined {
  const { cache } = call.tool;
  if (!cache || !call.catalog || !call.store) return undefined;
  return share(call, call.catalog.cache, cache.ttl);
}

async function share(call: Call, cache: ReadCache, ttl: number): Promise<ToolResult | undefined> {
  const key = deriveKey(actorOf(call, "A cache"), call.name, canonicalJson(call.input));
  for (let read = cache.get(key); read; read = cache.get(key)) {
    const result = await within(read.result, call.lineage.signals, call.tool.timeout, "the same read to finish");
    if (result) return replayOf(call, result);
  }

  let publish!: (result: ToolResult | undefined) => void;
  const read: CachedRead = { result: new Promise((resolve) => (publish = resolve)), expiresAt: Infinity };
  cache.set(key, read);
  call.onEnd((result) => {
    read.expiresAt = result.status === "ok" ? Date.now() + ttl : 0;
    // Those who waited share a failure too, unless it was this caller's alone.
    const isPersonal = result.status === "pending" || (result.status === "error" && (!call.started || result.error.code === "aborted"));
    publish(isPersonal ? undefined : copyOf(result));
  });
  return undefined;
}
