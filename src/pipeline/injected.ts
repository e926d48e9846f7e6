import type { Values } from "../context/injection.js";
import type { CallInfo, Runtime, RuntimeName, Siblings } from "../context/runtime-values.js";
import type { Metadata } from "../protocol/events.js";
import { Attempt } from "./attempt.js";
import type { Call } from "./call.js";
import { announceProgress } from "./events.js";
import { LINEAGE, type Lineage } from "./lineage.js";

/** `runtime.call`. The attempt, which leads to the context, is private, so that logging this shows nothing of it. */
export class RunningCall implements CallInfo {
  readonly id: string;
  readonly name: string;
  readonly tags: readonly string[];
  readonly metadata: Metadata;
  readonly attempt: number;
  readonly #above: Attempt;

  constructor(attempt: Attempt) {
    ({ id: this.id, name: this.name, tags: this.tags, metadata: this.metadata } = attempt.call);
    this.attempt = attempt.number;
    this.#above = attempt;
  }

  get [LINEAGE](): Lineage {
    const above = this.#above;
    const { listeners, lineage } = above.call;
    const { id: parentId, tags, metadata } = this;
    return {
      parentId,
      above,
      signals: [...lineage.signals, above.signal],
      listeners,
      approver: lineage.approver,
      tags,
      metadata,
    };
  }
}

const SUPPLIERS: { [Name in Exclude<RuntimeName, "signal">]: (attempt: Attempt) => Runtime<object>[Name] } = {
  call: (attempt) => new RunningCall(attempt),
  progress: (attempt) => (data) => {
    if (!attempt.over) announceProgress(attempt.call, data);
  },
  idempotencyKey: ({ call }) => call.key,
  callId: ({ call }) => call.modelCallId,
  tools: (attempt) =>
    attempt.call.catalog?.siblingsOf(attempt) ?? (attempt.call.standIns?.tools as Siblings | undefined),
  bus: ({ call }) => call.catalog?.bus ?? call.standIns?.bus,
  run: ({ call }) => call.link?.lend() ?? call.standIns?.run,
};

/** What the function receives: the values that it declared, and no others. */
export function injectedFor(attempt: Attempt): Values {
  const { values, tool } = attempt.call;
  if (tool.injection.runtime.length === 0) return values;
  const injected = { ...values };
  for (const { name, from } of tool.injection.runtime) {
    // A signal costs several calls to make, and `inject: runtime` asks for one whether or not it is used.
    if (from === "signal")
      Object.defineProperty(injected, name, { get: () => attempt.signal, enumerable: true, configurable: true });
    else injected[name] = SUPPLIERS[from](attempt);
  }
  return injected;
}

/** What `approval` and `lock` receive, before there is an attempt. */
export function injectedForPolicy(call: Call): Values {
  return injectedFor(new Attempt(call, 1));
}
