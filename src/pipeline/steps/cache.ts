import { deriveKey } from "../../journal/keys.js";
import { canonicalJson } from "../../protocol/canonical-json.js";
import type { ToolResult } from "../../protocol/result.js";
import { actorOf } from "../actor.js";
import type { Call } from "../call.js";
import { type CachedRead, type ReadCache, recall, remember } from "../read-cache.js";
import { copyOf, replayOf } from "../replay.js";
import { within } from "../waiting.js";

export function consultCache(call: Call): Promise<ToolResult | undefined> | undefined {
  const { cache } = call.tool;
  if (!cache || !call.catalog || !call.store) return undefined;
  return share(call, call.catalog.cache, cache.ttl);
}

function share(call: Call, cache: ReadCache, ttl: number): Promise<ToolResult | undefined> | undefined {
  const key = deriveKey(actorOf(call, "A cache"), call.name, canonicalJson(call.input));
  const read = recall(cache, key);
  // A tool that is called as an object may share its name with another.
  if (read?.tool !== call.tool || mayWaitForParent(read, call)) return lead(call, cache, key, ttl);
  const shared = within(read.result, call.lineage.signals, call.tool.timeout, "the same read to finish");
  return shared.then((result) => (result ? replayOf(call, result) : share(call, cache, ttl)));
}

/** A read that is in line for a slot or a lock may be waiting for the very one that a nested call's parent holds. */
function mayWaitForParent({ leader }: CachedRead, call: Call): boolean {
  return call.lineage.above !== undefined && leader?.hasQueued === true && !leader.started;
}

function lead(call: Call, cache: ReadCache, key: string, ttl: number): undefined {
  let publish!: (result: ToolResult | undefined) => void;
  const coming = new Promise<ToolResult | undefined>((resolve) => (publish = resolve));
  const read: CachedRead = { tool: call.tool, leader: call, result: coming, expiresAt: Infinity };
  remember(cache, key, read);
  call.onEnd((result) => {
    read.leader = undefined;
    read.expiresAt = result.status === "ok" ? Date.now() + ttl : 0;
    // Those who waited share a failure too, unless it was this caller's alone.
    const isPersonal =
      result.status === "pending" || (result.status === "error" && (!call.started || result.error.code === "aborted"));
    publish(isPersonal ? undefined : copyOf(result));
  });
  return undefined;
}
