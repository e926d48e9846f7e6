import type { Values } from "../context/injection.js";
import { runtime } from "../context/runtime.js";
import type { CallInfo } from "../context/runtime-values.js";
import type { Metadata } from "../protocol/events.js";

/** What a wrapped retriever or runnable is told of the call. LangChain's and Toolhaft's own `invoke` both take it. */
export type RunnableConfig = { signal: AbortSignal; parent: CallInfo; tags: string[]; metadata: Metadata };

// Under names that cannot clash with what the user injects.
export const PASSED_ON = { "~signal": runtime.signal, "~call": runtime.call };

export function configFor(injected: Values): { config: RunnableConfig; declared: Values } {
  const { "~signal": signal, "~call": call, ...declared } = injected;
  const parent = call as CallInfo;
  return {
    config: { signal: signal as AbortSignal, parent, tags: [...parent.tags], metadata: { ...parent.metadata } },
    declared,
  };
}
