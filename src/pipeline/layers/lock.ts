// A call that waits for a lock must not keep a slot from others, yet one that holds a lock while it waits for a slot
// would deadlock with a nested call that needs that lock. So calls queue in a line before the slot, and only the first in
// line goes on to the lock itself. The nested calls of each parent have a line of their own.
import { synchronous } from "../../protocol/synchronous.js";
import { within } from "../../protocol/waiting.js";
import type { Frame, Layer } from "../frame.js";
import { injectedForRule } from "../injected.js";
import { ancestorsOf } from "../lineage.js";
import { Hold, Place } from "../locks.js";
import { inputToJudge } from "../policy.js";

const hasLock: Layer["appliesTo"] = ({ tool }) => tool.lock !== undefined;

function lockKeyOf(frame: Frame): string {
  const key = synchronous(frame.tool.lock?.(inputToJudge(frame), injectedForRule(frame)), "lock", frame.name);
  if (typeof key === "string" || typeof key === "number") return String(key);
  throw new TypeError(`The "lock" of tool "${frame.name}" must return a string, not ${typeof key}.`);
}

function placeFor({ lineage }: Frame, key: string): Place {
  return new Place(key, lineage.above?.frame.id ?? "");
}

function waitFor({ admitted }: Hold, { lineage, tool }: Frame): Promise<void> {
  return within(admitted, lineage.signals, tool.timeout, "another call to finish, so it did not run");
}

export const joinLine: Layer = {
  appliesTo: hasLock,
  async run(frame, next) {
    let place: Place | undefined;
    try {
      if (!frame.refusal && !frame.fault) place = placeFor(frame, lockKeyOf(frame));
    } catch {
      // Middleware may yet change the input. If the key still cannot be made, `waitInLine` reports that.
    }
    // A call that has a record to read keeps its place until it has read it.
    if (!frame.journal) place?.keepForThisTurn();
    try {
      return await next({ ...frame, place });
    } finally {
      place?.leave();
    }
  },
};

export const waitInLine: Layer = {
  appliesTo: hasLock,
  async run(frame, next) {
    const key = lockKeyOf(frame);
    const hold = frame.place?.use(key) ?? placeFor(frame, key).hold;
    try {
      await waitFor(hold, frame);
      return await next({ ...frame, holds: [hold] });
    } finally {
      hold.release();
    }
  },
};

export const takeLock: Layer = {
  appliesTo: hasLock,
  async run(frame, next) {
    const [first] = frame.holds as [Hold];
    // Below a holder, calls re-enter its lock but still take turns among themselves, on a lock named after it.
    const outer = ancestorsOf(frame).find(({ holds }) => holds?.[1]?.isLive && holds[1].key === first.key);
    const lock = new Hold(first.key, outer ? `in ${outer.id}` : `key ${first.key}`);
    const held = [lock, ...(outer?.holds ?? [])];
    for (const hold of outer?.holds ?? []) hold.retain();
    try {
      await waitFor(lock, frame);
      return await next({ ...frame, holds: [first, ...held] });
    } finally {
      for (const hold of held) hold.release();
    }
  },
};
