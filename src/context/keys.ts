import type { RuntimeName } from "./runtime-values.js";

/** Asks for a value of the host's, under the property name that it has in `inject`. */
export interface HostKey<Value, Required extends boolean = true> {
  readonly source: "host";
  readonly isRequired: Required;
  readonly "~value"?: () => Value;
  /** The same key, for a value that may be absent. */
  optional(): HostKey<Value | undefined, false>;
}

/** Asks for a value that Toolhaft fills itself. */
export interface RuntimeKey<Value> {
  readonly source: "runtime";
  readonly name: RuntimeName;
  readonly isRequired: boolean;
  readonly "~value"?: () => Value;
}

export type ContextKey = HostKey<unknown, boolean> | RuntimeKey<unknown>;

/** A tool's `inject`. */
export type Injections = { readonly [name: string]: ContextKey };

/** Declares a value that the host passes as `{ context }` and that the model never sees. */
export function fromContext<Value>(): HostKey<Value> {
  const optional: HostKey<Value | undefined, false> = { source: "host", isRequired: false, optional: () => optional };
  return { source: "host", isRequired: true, optional: () => optional };
}
