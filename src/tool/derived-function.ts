import { runtime } from "../context/runtime.js";
import type { RuntimeName } from "../context/runtime-values.js";
import type { Effect } from "../protocol/call.js";
import type { ObjectSchema } from "../protocol/json.js";

/** The compiler leaves its findings on a function under `Symbol.for` of this. */
export const DERIVED_KEY = "toolhaft.function";

/** A value that the model never chooses. */
export type InjectedArgument =
  | { from: "host"; key: string; optional: boolean }
  | { from: "callId"; optional: boolean }
  | { from: "runtime" | "steps" };

/** An options object, whose members the model sees as arguments of their own. */
export type FlattenedArgument = {
  from: "fields";
  /** Absent when the whole input is this object's. */
  fields?: string[];
  injected: [member: string, argument: InjectedArgument][];
  /** Left out when it would be empty, so that the parameter's default applies. */
  optional: boolean;
};

/** Where the value of one parameter comes from. */
export type Argument = InjectedArgument | FlattenedArgument | { from: "input" | "rest"; name: string };

export type TagOptions = {
  effect?: Effect;
  approval?: boolean;
  returnDirect?: boolean;
  deferred?: boolean;
  timeout?: number;
};

/** A place, such as `options.signal`, where a schema departs from the function's types. */
export type Departure = { kind: "unchecked-value" | "left-out-member"; path: string };

/** All that the compiler learns from one `@tool` function, as JSON. */
export type DerivedFunction = {
  name: string;
  description: string;
  input: ObjectSchema;
  options: TagOptions;
  arguments: Argument[];
  /** For the tool's `extras`, from where `toolhaft check` reads it. */
  extras?: { toolhaft: { departures: Departure[] } };
};

/** What a compiled function carries. */
export type FunctionMark = {
  derived: DerivedFunction;
  /** The function that was compiled. Copies made by `bind` carry the same mark. */
  original: { readonly length: number };
  /** A method that cannot run without its object. */
  usesThis: boolean;
  /** Copies the input with a `Date` wherever the function takes one. */
  withDates?: (json: unknown) => Record<string, unknown>;
};

export function markOf(value: unknown): FunctionMark | undefined {
  if (typeof value !== "function") return undefined;
  return Reflect.get(value, Symbol.for(DERIVED_KEY)) as FunctionMark | undefined;
}

export function injectedArguments(all: readonly Argument[]): InjectedArgument[] {
  return all.flatMap((argument) => {
    if (argument.from === "fields") return argument.injected.map(([, member]) => member);
    return "name" in argument ? [] : [argument];
  });
}

/** Whether this argument is, or holds, that runtime value. `steps` is no part of `runtime`. */
export function receives({ from }: InjectedArgument, name: RuntimeName): boolean {
  return from === "runtime" ? name in runtime : from === name;
}

/** The runtime values that these arguments need, each under a name in `inject` that no host value has. */
export function runtimeAliases(
  all: readonly InjectedArgument[],
): { name: RuntimeName; alias: string; isRequired: boolean }[] {
  const hostKeys = new Set(all.flatMap((argument) => (argument.from === "host" ? argument.key : [])));
  const needsCallId = all.some((argument) => argument.from === "callId" && !argument.optional);
  return ([...Object.keys(runtime), "steps"] as RuntimeName[])
    .filter((name) => all.some((argument) => receives(argument, name)))
    .map((name) => {
      let alias: string = name;
      while (hostKeys.has(alias)) alias = `_${alias}`;
      return { name, alias, isRequired: name === "callId" && needsCallId };
    });
}
