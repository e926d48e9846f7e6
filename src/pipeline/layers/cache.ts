import { deriveKey } from "../../journal/keys.js";
import { canonicalJson } from "../../protocol/canonical-json.js";
import type { ToolResult } from "../../protocol/result.js";
import { within } from "../../protocol/waiting.js";
import { actorOf } from "../actor.js";
import type { CachedRead, Catalog, Frame, Layer, Next } from "../frame.js";
import type { Outcome } from "../outcome.js";
import { budgetOf, copyOf, replayOf } from "../results.js";

const CAPACITY = 1000;

/** Gives a read an earlier result for the same actor and input, or lets it share a run that is under way. */
export const shareReads: Layer = {
  appliesTo: ({ tool }) => tool.cache !== undefined,
  async run(frame, next) {
    const { catalog, tool, lineage, parent, handle } = frame;
    // The agent of a tool that is invoked on its own has a toolbox, but nobody has said whose calls these are.
    if (!catalog || (parent && !handle)) return next(frame);
    // A script's read is not cut to the model's budget, so the two must not share a result.
    const key = deriveKey(actorOf(frame, "A cache"), frame.name, canonicalJson(frame.input), budgetOf(frame));
    for (;;) {
      const read = recall(catalog.cache, key);
      // A tool that is called as an object may share its name with another.
      if (read?.tool !== tool || mayWaitForParent(read, frame)) return lead(frame, next, catalog.cache, key);
      const shared = await within(read.result, lineage.signals, tool.timeout, "the same read to finish");
      if (shared) return { kind: "done", result: replayOf(frame, copyOf(shared)), wrote: "no" };
    }
  },
};

/** A run that is under way may need the very slot or lock that a nested call's parent holds. */
function mayWaitForParent({ leader }: CachedRead, { lineage, tool, entry }: Frame): boolean {
  if (!leader || !lineage.above || leader.lineage.above === lineage.above) return false;
  return tool.lock !== undefined || tool.injection.nests || (!leader.lineage.above && entry.slots?.isFull === true);
}

async function lead(frame: Frame, next: Next, cache: Catalog["cache"], key: string): Promise<Outcome> {
  let publish!: (result: ToolResult | undefined) => void;
  const result = new Promise<ToolResult | undefined>((resolve) => (publish = resolve));
  const read: CachedRead = {
    actor: actorOf(frame, "A cache"),
    tool: frame.tool,
    leader: frame,
    result,
    expiresAt: Infinity,
  };
  cache.set(key, read);
  if (cache.size > CAPACITY) cache.delete(cache.keys().next().value as string);
  let shared: ToolResult | undefined;
  try {
    const outcome = await next(frame);
    // Those who waited share a failure too, unless it was this caller's alone.
    const isCancelled = outcome.result.status === "error" && outcome.result.error.code === "aborted";
    if (outcome.kind === "done" && !isCancelled) shared = copyOf(outcome.result);
    return outcome;
  } finally {
    read.leader = undefined;
    read.expiresAt = shared?.status === "ok" ? Date.now() + (frame.tool.cache?.ttl ?? 0) : 0;
    publish(shared);
  }
}

/** A hit moves to the end, so that the least recently used read is the first. */
function recall(cache: Catalog["cache"], key: string): CachedRead | undefined {
  const read = cache.get(key);
  cache.delete(key);
  if (!read || read.expiresAt <= Date.now()) return undefined;
  cache.set(key, read);
  return read;
}
