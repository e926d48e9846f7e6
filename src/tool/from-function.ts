import type { NoContext } from "../context/needs.js";
import { SetupError } from "../protocol/errors.js";
import type { Tool } from "./built-tool.js";
import type { LooseDefinition } from "./compile.js";
import type { ToolOptions } from "./definition.js";

export type AnyFunction = (...parameters: never[]) => unknown;
export type FunctionToolOptions<_Fn extends AnyFunction> = ToolOptions & { name?: string; description?: string };
export type FunctionTool<_Fn extends AnyFunction> = Tool<unknown, unknown, NoContext>;

export function definitionOfFunction(fn: AnyFunction, _options: object | undefined): LooseDefinition {
  throw new SetupError(`tool(${fn.name}) needs the compiler.`);
}
