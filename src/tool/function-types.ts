import type { MarkedValues } from "../context/markers.js";
import type { ContextOf, Needs, Simplify } from "../context/needs.js";
import type { Tool } from "./built-tool.js";
import type { ApprovalOptions, Schema, ToolOptions, ValueOf } from "./definition.js";

export type AnyFunction = (...parameters: never[]) => unknown;

type IsAny<Type> = 0 extends 1 & Type ? true : false;

type NeedsOfValue<Type> =
  IsAny<Type> extends true ? never : NeedsOfMarks<MarkedValues<Type>, undefined extends Type ? true : false>;
type NeedsOfMarks<Values, IsOptional> = Values extends object
  ? [keyof Values] extends [never]
    ? never
    : Needs<IsOptional extends true ? { [Key in keyof Values]?: Values[Key] | undefined } : Values>
  : never;

type IsInjected<Type> = [NeedsOfValue<Type>] extends [never]
  ? [Extract<keyof NonNullable<Type>, "~callId" | "~runtime" | "~steps">] extends [never]
    ? false
    : true
  : true;

type NeedsOfMembers<Type> = Type extends readonly unknown[]
  ? never
  : Type extends object
    ? { [Name in keyof Type]-?: NeedsOfValue<Type[Name]> }[keyof Type]
    : never;

type NeedsOfParameter<Type> =
  IsAny<Type> extends true ? never : IsInjected<Type> extends true ? NeedsOfValue<Type> : NeedsOfMembers<Type>;
type NeedsOfParameters<All extends readonly unknown[]> = {
  [Index in keyof All]-?: NeedsOfParameter<All[Index]>;
}[number];

/** The context that your application must pass for a function's `Injected` parameters. */
type FunctionContext<Fn extends AnyFunction> = ContextOf<NeedsOfParameters<Parameters<Fn>>>;

type Chosen<All> = All extends [infer First, ...infer Rest]
  ? IsInjected<First> extends true
    ? Chosen<Rest>
    : [First, ...Chosen<Rest>]
  : All;

type IsUnion<Type, Whole = Type> = Type extends unknown ? ([Whole] extends [Type] ? false : true) : never;

/** A function's arguments by name. TypeScript knows them only if the function takes one options object. */
type FunctionInput<Fn extends AnyFunction> =
  Chosen<Required<Parameters<Fn>>> extends [infer Only extends object]
    ? [
        IsUnion<Only>,
        string extends keyof Only ? true : false,
        Only extends readonly unknown[] | Date | string | number ? true : false,
      ] extends false[]
      ? Simplify<{ [Name in keyof Only as IsInjected<Only[Name]> extends true ? never : Name]: Only[Name] }>
      : Record<string, unknown>
    : Record<string, unknown>;

// A method's parameters are checked both ways, which lets the caller annotate the input of a positional function.
/** A function of the call's arguments and its context, which gives `Result`. */
type Policy<Fn extends AnyFunction, Result> = {
  decide(input: FunctionInput<Fn>, injected: FunctionContext<Fn>): Result;
}["decide"];

type Condition<Fn extends AnyFunction> = boolean | Policy<Fn, boolean | Promise<boolean>>;

/** What `tool(fn, options)` takes beside the function. Each field wins over the doc comment's. */
export interface FunctionToolOptions<Fn extends AnyFunction> extends Omit<
  ToolOptions<unknown, ValueOf<ReturnType<Fn>>, unknown, FunctionContext<Fn>>,
  "approval" | "lock"
> {
  name?: string;
  description?: string;
  /** The schema of the returned value, enforced. */
  output?: Schema;
  /**
   * Whether a person must approve the call first. A function gets the input with literal defaults and `Date`s in place.
   */
  approval?:
    | Condition<Fn>
    | (Omit<ApprovalOptions, "when" | "message"> & { when?: Condition<Fn>; message?: string | Policy<Fn, string> });
  /** Names what the call works on. Calls with the same lock name run one at a time in this process. */
  lock?: Policy<Fn, string | number>;
}

export type FunctionTool<Fn extends AnyFunction> = Tool<object, ValueOf<ReturnType<Fn>>, FunctionContext<Fn>>;
