import type { RunState } from "../protocol/run.js";
import type { Runtime } from "./runtime.js";

export type Injected<Value, _Key extends string> = Value;
export type ToolCallId = string;
export type ToolRuntime<State = RunState> = Runtime<State>;
