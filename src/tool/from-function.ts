import type { Values } from "../context/injection.js";
import { type ContextKey, fromContext } from "../context/keys.js";
import { runtime } from "../context/runtime.js";
import { steps } from "../context/steps.js";
import { SetupError } from "../protocol/errors.js";
import { isRecord } from "../protocol/json.js";
import { AS_RECEIVED, type LooseDefinition } from "./compile.js";
import {
  type Argument,
  type FunctionMark,
  injectedArguments,
  type InjectedArgument,
  markOf,
  receives,
  runtimeAliases,
} from "./derived-function.js";
import type { AnyFunction } from "./function-types.js";

export type { AnyFunction, FunctionTool, FunctionToolOptions } from "./function-types.js";

type Aliases = ReturnType<typeof runtimeAliases>;

const DERIVED_FIELDS = ["input", "jsonSchema", "inject", "execute"];

/** The ordinary definition for a function that the compiler has marked. */
export function definitionOfFunction(fn: AnyFunction, options: object = {}): LooseDefinition {
  const { derived, withDates = (json) => json as Values } = usableMark(fn);
  const given = checkOptions(derived.name, options);
  const injected = injectedArguments(derived.arguments);
  const aliases = runtimeAliases(injected);
  return {
    name: derived.name,
    description: derived.description,
    ...derived.options,
    ...given,
    ...(derived.extras && { extras: { ...derived.extras, ...given.extras } }),
    // A rule must judge the values that the function will run on, or leaving an argument out would get past it.
    [AS_RECEIVED]: (json) => ({ ...defaultsOf(derived.input.properties), ...withDates(json) }),
    input: derived.input,
    inject: injectionsFor(injected, aliases),
    execute(json, values) {
      const input = withDates(json);
      return fn(...(derived.arguments.flatMap((argument) => valuesFor(argument, input, values, aliases)) as never[]));
    },
  };
}

function usableMark(fn: AnyFunction): FunctionMark {
  const mark = markOf(fn);
  const name = fn.name.replace(/^bound /, "") || "fn";
  if (!mark) {
    throw new SetupError(
      `tool(${name}) has no schema, because types are gone at run time. ` +
        "Put @tool in the function's doc comment (in JavaScript, with its JSDoc types), then " +
        'start with "node --import toolhaft/register", add the plugin from "toolhaft/unplugin" to your bundler, ' +
        'use withToolhaft() from "toolhaft/next" in Next.js, ' +
        'or run "toolhaft generate FILE" and import the tools that it writes.',
    );
  }
  if (mark.usesThis && fn === mark.original) {
    throw new SetupError(
      `Tool "${mark.derived.name}" is a method without its object. Pass it as tool(object.${name}.bind(object)).`,
    );
  }
  if (fn.length !== mark.original.length) {
    throw new SetupError(
      `Tool "${mark.derived.name}" has arguments bound to it. Bind only its object, and mark the rest as Injected.`,
    );
  }
  return mark;
}

/** The options that were set. An undefined one must not switch off a tag such as `@approval`. */
function checkOptions(name: string, options: unknown): Partial<LooseDefinition> {
  if (!isRecord(options))
    throw new SetupError(`Tool "${name}" has options that are not an object. Write tool(fn, { ... }).`);
  const derivedField = DERIVED_FIELDS.find((field) => options[field] !== undefined);
  if (derivedField) {
    throw new SetupError(
      `Tool "${name}" takes "${derivedField}" from its function. Leave the option out, or write a definition in full.`,
    );
  }
  return Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));
}

function defaultsOf(properties: unknown): Values {
  const members = Object.entries(properties as Record<string, { default?: unknown }>);
  return Object.fromEntries(
    members.flatMap(([name, schema]) => (schema.default === undefined ? [] : [[name, schema.default]])),
  );
}

function injectionsFor(injected: readonly InjectedArgument[], aliases: Aliases): Record<string, ContextKey> {
  const inject: Record<string, ContextKey> = {};
  for (const argument of injected) {
    if (argument.from !== "host" || inject[argument.key]?.isRequired) continue;
    inject[argument.key] = argument.optional ? fromContext().optional() : fromContext();
  }
  for (const { name, alias, isRequired } of aliases)
    inject[alias] = isRequired ? runtime.callId.required() : name === "steps" ? steps : runtime[name];
  return inject;
}

/** One value, or for a rest parameter any number. */
function valuesFor(argument: Argument, input: Values, values: Values, aliases: Aliases): unknown[] {
  if ("name" in argument) {
    const value = Object.hasOwn(input, argument.name) ? input[argument.name] : undefined;
    return argument.from === "rest" ? ((value ?? []) as unknown[]) : [value];
  }
  if (argument.from !== "fields") return [injectedValue(argument, values, aliases)];
  const chosen = Object.entries(input).filter(([name]) => argument.fields?.includes(name) ?? true);
  const hidden = argument.injected.map(([name, member]) => [name, injectedValue(member, values, aliases)]);
  return [argument.optional && chosen.length === 0 ? undefined : Object.fromEntries([...chosen, ...hidden])];
}

function injectedValue(argument: InjectedArgument, values: Values, aliases: Aliases): unknown {
  if (argument.from === "host") return values[argument.key];
  const own = aliases.filter(({ name }) => receives(argument, name));
  const all: Values = Object.fromEntries(own.map(({ name, alias }) => [name, values[alias]]));
  return argument.from === "runtime" ? all : all[argument.from];
}
