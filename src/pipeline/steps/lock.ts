import type { Call, Hold } from "../call.js";
import { injectedForPolicy } from "../injected.js";
import { Semaphore } from "../semaphore.js";
import { synchronous } from "../synchronous.js";

// One table for the process: a key names something in the world, whichever tool or toolbox touches it.
const locks = new Map<string, Semaphore>();

export function takeLock(call: Call): Promise<undefined> | undefined {
  if (!call.tool.lock) return undefined;
  const key = synchronous(call.tool.lock(call.parsed, injectedForPolicy(call)), "lock", call.name);
  if (typeof key !== "string" && typeof key !== "number") {
    throw new TypeError(`The "lock" of tool "${call.name}" must return a string, not ${typeof key}.`);
  }
  return acquire(call, String(key));
}

function acquire(call: Call, key: string): Promise<undefined> | undefined {
  // Below a holder, calls re-enter its lock but still take turns among themselves, on a lock named after it.
  const outer = call.ancestors().find(({ hold }) => hold?.key === key)?.hold;
  const name = outer ? `in ${outer.name}` : `key ${key}`;
  const lock = locks.get(name) ?? new Semaphore(1);
  locks.set(name, lock);
  outer?.retain();

  const take = (): undefined => {
    let users = 1;
    const hold: Hold = {
      key,
      name: call.id,
      retain() {
        users++;
      },
      release() {
        if (--users > 0) return;
        call.hold = undefined;
        lock.release();
        if (lock.isIdle) locks.delete(name);
        outer?.release();
      },
    };
    call.hold = hold;
    call.onEnd(hold.release);
  };
  const wait = lock.acquire(call.lineage.signals, call.tool.timeout, "another call to finish, so it did not run");
  if (!wait) return take();
  call.hasQueued = true;
  return wait.then(take, (stop: unknown) => {
    outer?.release();
    throw stop;
  });
}
