import type { Values } from "../context/injection.js";
import type { RuntimeKey } from "../context/keys.js";
import type { CallInfo, RuntimeName } from "../context/runtime-values.js";
import type { Effect } from "../protocol/call.js";
import type { Metadata } from "../protocol/events.js";
import { FunctionAttempt } from "./attempt.js";
import { announceProgress } from "./events.js";
import type { Attempt, Frame, Lineage } from "./frame.js";
import { LINEAGE, lineageBelow } from "./lineage.js";

/** `runtime.call`. The attempt, which leads to the context, is private, so that logging this shows nothing of it. */
export class RunningCall implements CallInfo {
  readonly id: string;
  readonly name: string;
  readonly tags: readonly string[];
  readonly metadata: Metadata;
  readonly attempt: number;
  readonly #above: Attempt;

  constructor(attempt: Attempt) {
    ({ id: this.id, name: this.name } = attempt.frame);
    ({ tags: this.tags, metadata: this.metadata } = attempt.frame.lineage);
    this.attempt = attempt.number;
    this.#above = attempt;
  }

  get [LINEAGE](): Lineage {
    return lineageBelow(this.#above);
  }
}

export function reportProgress({ frame, isClosed }: Attempt, data: unknown): void {
  if (!isClosed && !frame.gate?.isShut) announceProgress(frame, data);
}

/** A tool's options as they are in this call. They differ from its definition's if it is a copy made by `with`. */
export type OwnOptions = { readonly name: string; readonly effect: Effect; readonly timeout: number };

/** A key for the tools that adapters define. It is no part of the public API. */
export const ownOptions: RuntimeKey<OwnOptions> = { source: "runtime", name: "own" as RuntimeName, isRequired: false };

const SUPPLIERS: { readonly [Name in Exclude<RuntimeName, "signal"> | "own"]: (attempt: Attempt) => unknown } = {
  call: (attempt) => new RunningCall(attempt),
  progress: (attempt) => (data: unknown) => reportProgress(attempt, data),
  idempotencyKey: ({ frame }) => frame.entrance.idempotencyKey ?? frame.key,
  callId: ({ frame }) => frame.request.id,
  tools: (attempt) => attempt.frame.nesting.tools(attempt),
  steps: (attempt) => attempt.frame.nesting.steps(attempt),
  bus: ({ frame }) => frame.catalog?.bus ?? frame.entrance.standIns?.bus,
  run: ({ frame }) => frame.entrance.run?.lend() ?? frame.entrance.standIns?.run,
  own: ({ frame: { name, tool } }): OwnOptions => ({ name, effect: tool.effect, timeout: tool.timeout }),
};

/** What the function receives: the values that it declared, and no others. */
export function injectedFor(attempt: Attempt): Values {
  const { values, tool } = attempt.frame;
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

/** What `approval` and `lock` receive, before the first attempt. */
export function injectedForRule(frame: Frame): Values {
  return injectedFor(new FunctionAttempt(frame, 0));
}
