import type { Injection, Values } from "../context/injection.js";
import type { ArgumentReader, OutputChecker } from "../protocol/arguments.js";
import type { Effect } from "../protocol/call.js";
import type { Listener, Metadata } from "../protocol/events.js";
import type { ErrorCode } from "../protocol/result.js";
import type { ToolSpec } from "../protocol/spec.js";
import type { Remote } from "./call.js";

/** `false` throws to the host, `true` reports to the model, and a string or a function sets the text. */
export type ErrorPolicy<Thrown> = boolean | string | ((error: Thrown) => string);

/** A definition, checked and with all of its per-tool work done. */
export type CompiledTool = {
  readonly spec: ToolSpec;
  readonly effect: Effect;
  /** Entering it again could do its work twice, so it cannot pause midway or be taken over after a crash. */
  readonly once: boolean;
  readonly reader: ArgumentReader;
  readonly output: OutputChecker | undefined;
  readonly injection: Injection;
  readonly execute: (input: unknown, injected: Values) => unknown;
  /** If present, it is used in place of `execute`, `output`, `toModel` and `retry`. */
  readonly remote?: Remote;
  readonly toModel: ((value: unknown) => unknown) | undefined;
  readonly approval: ((input: unknown, injected: Values) => unknown) | undefined;
  readonly lock: ((input: unknown, injected: Values) => unknown) | undefined;
  readonly enabled: ((values: Values) => unknown) | undefined;
  readonly instructions: string | ((values: Values) => string) | undefined;
  readonly timeout: number;
  readonly retry: { readonly attempts: number; readonly delay: number } | undefined;
  readonly cache: { readonly ttl: number } | undefined;
  readonly policies: { readonly [Code in ErrorCode]?: ErrorPolicy<unknown> };
  readonly returnDirect: boolean;
  readonly deferred: boolean;
  readonly metadata: Metadata | undefined;
  readonly onEvent: Listener | undefined;
  readonly maxOutput: number | undefined;
};

/** Where a built tool keeps its compiled form. From the global registry, so that two installed copies work together. */
export const COMPILED = Symbol.for("toolhaft.tool");

export function compiledOf(tool: unknown): CompiledTool | undefined {
  return (tool as { [COMPILED]?: CompiledTool } | null | undefined)?.[COMPILED];
}
