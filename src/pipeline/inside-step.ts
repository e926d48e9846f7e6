// A step that replays does not run its function. So the nested calls and steps which that function makes must lie below
// the step: as its parent's own, they would be missed at the next entry, or be taken for later ones with the same input.
import type { AsyncLocalStorage } from "node:async_hooks";
import type { Attempt } from "./frame.js";
import { parentsOf } from "./lineage.js";

/** The steps whose functions are running. Only a token follows the async work, so that no context outlives its step. */
const running = new WeakMap<object, Attempt>();
let current: AsyncLocalStorage<object> | undefined;

/** Runs a step's function. In a runtime that cannot follow async work, what it calls stays its parent's. */
export async function insideStep(step: Attempt, work: () => unknown): Promise<unknown> {
  const hooks = globalThis.process?.getBuiltinModule?.("node:async_hooks");
  if (!hooks) return work();
  current ??= new hooks.AsyncLocalStorage();
  const token = {};
  running.set(token, step);
  try {
    return await current.run(token, work);
  } finally {
    running.delete(token);
  }
}

/** The attempt that uses the `tools` or `steps` of `owner` at this moment: one of its steps, or else itself. */
export function userOf(owner: Attempt): Attempt {
  const token = current?.getStore();
  const step = token && running.get(token);
  return step && parentsOf(step.frame).includes(owner) ? step : owner;
}
