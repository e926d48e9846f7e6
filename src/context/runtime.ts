import type { Bus } from "../protocol/bus.js";
import type { Run, RunState } from "../protocol/run.js";
import type { RuntimeKey } from "./keys.js";
import type { Runtime, RuntimeName, Siblings } from "./runtime-values.js";

export type { Runtime };

/** Asks for a value that a tool called bare may lack. */
export interface OptionalRuntimeKey<Value> extends RuntimeKey<Value | undefined> {
  /** The same key, where absence is an error of the host's. */
  required(): RuntimeKey<Value>;
}

export interface RunKey<State = RunState> extends OptionalRuntimeKey<Run<State>> {
  /** The same key, with `run.state` typed as this tool expects it. */
  withState<NewState extends object>(): RunKey<NewState>;
}

export type RuntimeKeys = {
  readonly call: RuntimeKey<Runtime["call"]>;
  /** Aborts on timeout or cancellation. */
  readonly signal: RuntimeKey<AbortSignal>;
  /** Sends a `call_progress` event. */
  readonly progress: RuntimeKey<Runtime["progress"]>;
  /** Stable across the retries and resumes of one call: pass it to the service downstream. */
  readonly idempotencyKey: RuntimeKey<string>;
  /** The model's id for this call. Providers reuse these. */
  readonly callId: OptionalRuntimeKey<string>;
  readonly tools: OptionalRuntimeKey<Siblings>;
  readonly bus: OptionalRuntimeKey<Bus>;
  readonly run: RunKey;
};

function key<Value>(name: RuntimeName, isRequired = false): RuntimeKey<Value> {
  return { source: "runtime", name, isRequired };
}

function optionalKey<Value>(name: RuntimeName): OptionalRuntimeKey<Value> {
  return { ...key(name), required: () => key(name, true) };
}

function runKey<State>(): RunKey<State> {
  return { ...optionalKey("run"), withState: runKey };
}

/** The keys that Toolhaft fills itself. `inject: runtime` asks for all of them. */
export const runtime: RuntimeKeys = {
  call: key("call"),
  signal: key("signal"),
  progress: key("progress"),
  idempotencyKey: key("idempotencyKey"),
  callId: optionalKey("callId"),
  tools: optionalKey("tools"),
  bus: optionalKey("bus"),
  run: runKey(),
};
