import type { Effect } from "./call.js";
import type { JsonSchema, ObjectSchema } from "./json.js";

/** A tool as a model sees it. A toolbox hands out the same object each time, so work on it can be cached by identity. */
export type ToolSpec = {
  readonly name: string;
  readonly description: string;
  readonly inputSchema: ObjectSchema;
  readonly outputSchema?: JsonSchema;
  readonly effect?: Effect;
  /** Sample arguments, in the shape of `inputSchema`. */
  readonly examples?: readonly unknown[];
  readonly tags?: readonly string[];
  /** Fields for one provider's tool definition, by provider: `{ anthropic: { cache_control } }`. */
  readonly extras?: { readonly [provider: string]: { readonly [field: string]: unknown } };
};

/** Writes tools as prompt text. */
export type Renderer = (specs: readonly ToolSpec[]) => string;
