import type { RuntimeName } from "./runtime-values.js";

/** What `fromContext` gives. In `inject`, it asks for the value of the same name in your application's context. */
export interface HostKey<Value, Required extends boolean = true> {
  readonly source: "host";
  readonly isRequired: Required;
  readonly "~value"?: () => Value;
  /** The same key, for a value that may be absent. */
  optional(): HostKey<Value | undefined, false>;
}

/** In `inject`, asks for a value that Toolhaft supplies, such as `runtime.signal`. */
export interface RuntimeKey<Value> {
  readonly source: "runtime";
  readonly name: RuntimeName;
  readonly isRequired: boolean;
  readonly "~value"?: () => Value;
}

export type ContextKey = HostKey<unknown, boolean> | RuntimeKey<unknown>;

/** A tool's `inject`: each name that the function receives, with where its value comes from. */
export type Injections = { readonly [name: string]: ContextKey };

/** Use this in `inject` for a value that your application passes as `{ context }`, and that the model never sees. */
export function fromContext<Value>(): HostKey<Value> {
  const optional: HostKey<Value | undefined, false> = { source: "host", isRequired: false, optional: () => optional };
  return { source: "host", isRequired: true, optional: () => optional };
}
