import {
  type Argument,
  type InjectedArgument,
  injectedArguments,
  receives,
  runtimeAliases,
} from "../../tool/derived-function.js";
import type { Derivation } from "../signature/derive-function.js";
import { access, list, memberName, propertyKey, quote } from "./code-text.js";

/** What gives the keys of `inject`. `steps` is renamed, since it is a likely name for a tool. */
export const KEY_IMPORTS = ["fromContext", "runtime", "steps as stepsKey"] as const;
export type KeyImport = (typeof KEY_IMPORTS)[number];

/** The code that asks for a function's hidden values and passes it its arguments. */
export type CallText = { inject: string[]; needs: string[]; arguments: string[]; imports: Set<KeyImport> };

/** `parameters` is the function's parameter tuple as a type. */
export function callText({ derived, schema, needsCast }: Derivation, parameters: string): CallText {
  const aliases = runtimeAliases(injectedArguments(derived.arguments));
  const inject = new Map<string, string>();
  const imports = new Set<KeyImport>();
  const hosts = new Map<string, { types: string[]; optional: boolean }>();

  function injected(argument: InjectedArgument, type: string): string {
    if (argument.from === "host") {
      const { types = [], optional = true } = hosts.get(argument.key) ?? {};
      hosts.set(argument.key, {
        types: [...types, `Exclude<${type}, undefined>`],
        optional: optional && argument.optional,
      });
      imports.add("fromContext");
      return access("injected", argument.key);
    }
    const values = aliases.filter(({ name }) => receives(argument, name));
    for (const { name, alias, isRequired } of values) {
      const state = name === "run" ? `.withState<NonNullable<NonNullable<${type}>["run"]>["state"]>()` : "";
      imports.add(name === "steps" ? "steps as stepsKey" : "runtime");
      inject.set(alias, name === "steps" ? "stepsKey" : `runtime.${name}${state}${isRequired ? ".required()" : ""}`);
    }
    if (argument.from !== "runtime") return `injected.${values[0]?.alias}`;
    return list(
      "{",
      values.map(({ name, alias }) => `${name}: injected.${alias}`),
      "}",
    );
  }

  // An absent argument named "toString" must not be found on the prototype.
  const chosen = (name: string): string =>
    name in Object.prototype && !schema.required?.includes(name)
      ? `(Object.keys(input).indexOf(${quote(name)}) < 0 ? undefined : ${access("input", name)})`
      : access("input", name);

  function field(name: string): string {
    const member = `${propertyKey(name)}: ${access("input", name)}`;
    return schema.required?.includes(name) ? member : `...(${chosen(name)} !== undefined && { ${member} })`;
  }

  function passed(argument: Argument, index: number): string {
    const type = `${parameters}[${index}]`;
    const cast = (value: string, to = type): string => (needsCast[index] ? `${value} as ${to}` : value);
    if (argument.from === "fields") {
      const hidden = argument.injected.map(
        ([name, member]) => `${propertyKey(name)}: ${injected(member, `NonNullable<${type}>[${quote(name)}]`)}`,
      );
      const isWhole = !argument.fields && hidden.length === 0;
      const object = isWhole ? "input" : list("{", [...(argument.fields?.map(field) ?? ["...input"]), ...hidden], "}");
      const isGiven =
        argument.fields?.map((name) => `${chosen(name)} !== undefined`).join(" || ") || "Object.keys(input).length > 0";
      return argument.optional ? `${isGiven} ? ${cast(object)} : undefined` : cast(object);
    }
    if (!("name" in argument)) return injected(argument, type);
    if (argument.from === "input") return cast(chosen(argument.name));
    const items = schema.required?.includes(argument.name) ? chosen(argument.name) : `(${chosen(argument.name)} ?? [])`;
    const restType = `${parameters} extends [${"unknown?, ".repeat(index)}...infer Rest] ? Rest : never`;
    return needsCast[index] ? `...(${items} as ${restType})` : `...${items}`;
  }

  const passedArguments = derived.arguments.map(passed);
  const hostKeys = [...hosts].map(([key, { types, optional }]) => ({ key, type: types.join(" & "), optional }));
  return {
    inject: [
      ...hostKeys.map(
        ({ key, type, optional }) => `${propertyKey(key)}: fromContext<${type}>()${optional ? ".optional()" : ""}`,
      ),
      ...[...inject].map(([alias, key]) => `${alias}: ${key}`),
    ],
    needs: hostKeys.map(({ key, type, optional }) =>
      optional ? `${memberName(key)}?: ${type} | undefined` : `${memberName(key)}: ${type}`,
    ),
    arguments: passedArguments,
    imports,
  };
}
