import type { Bus } from "../protocol/bus.js";
import type { Run, RunState } from "../protocol/run.js";
import type { RuntimeKey } from "./keys.js";
import type { Runtime, RuntimeName, Siblings } from "./runtime-values.js";

export type { Runtime };

/** Asks for a value that may be `undefined`, as the run is outside an agent. */
export interface OptionalRuntimeKey<Value> extends RuntimeKey<Value | undefined> {
  /** Makes a call throw a `SetupError` if the value is absent. */
  required(): RuntimeKey<Value>;
}

/** Asks for the agent's run, which is `undefined` outside an agent. */
export interface RunKey<State = RunState> extends OptionalRuntimeKey<Run<State>> {
  /** The same key, with `run.state` typed as this tool expects it. */
  withState<NewState extends object>(): RunKey<NewState>;
}

export type RuntimeKeys = {
  /** The running call. Pass it as `{ parent }` to start other work as part of this call. */
  readonly call: RuntimeKey<Runtime["call"]>;
  /** Aborts on timeout or cancellation. */
  readonly signal: RuntimeKey<AbortSignal>;
  /** Sends a `call_progress` event. */
  readonly progress: RuntimeKey<Runtime["progress"]>;
  /** Stays the same across the retries and resumes of one call. Pass it to the service that the tool calls. */
  readonly idempotencyKey: RuntimeKey<string>;
  /** The model's id for this call. Providers reuse these. */
  readonly callId: OptionalRuntimeKey<string>;
  /** Makes nested calls to other tools. */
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

/** Use these in `inject` for values that Toolhaft supplies, such as the signal. `inject: runtime` asks for them all. */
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
