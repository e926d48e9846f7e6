// A marker is an optional property that no value has, so a function that takes these stays callable with plain values.
import type { RunState } from "../protocol/run.js";
import type { Runtime } from "./runtime.js";
import type { Steps } from "./steps.js";

// The key is in the property's name, so a value injected under one key can be passed on under another.
type HostMarker<Value, Key extends string> = { readonly [Name in `~injected:${Key}`]?: [Value] };

type Marked<Member, Marker> = Member extends null | undefined ? Member : Member & Marker;

/** Marks a parameter of a `@tool` function that your application passes as `context[Key]`. The model never sees it. */
export type Injected<Value, Key extends string> = 0 extends 1 & Value
  ? // An intersection with `any` is `any`, which would lose the marker and show the parameter to the model.
    HostMarker<Value, Key> & Record<string, Value>
  : unknown extends Value
    ? HostMarker<Value, Key> | NonNullable<unknown> | null
    : Marked<Value, HostMarker<Value, Key>>;

/** A parameter that receives the model's id for this call. Add `| undefined` if the tool may be called without one. */
export type ToolCallId = string & { readonly "~callId"?: true };

/** A parameter that receives every value of `runtime`. `State` types `run.state`. */
export type ToolRuntime<State = RunState> = Runtime<State> & { readonly "~runtime"?: true };

/** A parameter that receives `steps`. It makes the tool resumable: entered again from the top after a pause or a crash. */
export type ToolSteps = Steps & { readonly "~steps"?: true };

/** The host values that the markers on a type ask for, by key. */
export type MarkedValues<Type> = Type extends object
  ? {
      -readonly [Name in keyof Type as Name extends `~injected:${infer Key}` ? Key : never]-?: NonNullable<
        Type[Name]
      > extends [infer Value]
        ? Value
        : never;
    }
  : never;
