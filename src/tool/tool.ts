import type { Injections } from "../context/keys.js";
import type { HostValues, NoContext } from "../context/needs.js";
import { buildTool, type Tool } from "./built-tool.js";
import { compileTool, type LooseDefinition } from "./compile.js";
import type { Outcome, ToolDefinition } from "./definition.js";
import {
  type AnyFunction,
  definitionOfFunction,
  type FunctionTool,
  type FunctionToolOptions,
} from "./from-function.js";

/** Makes a tool from a documented function, under `toolhaft/register` or the bundler plugin. */
export function tool<Fn extends AnyFunction>(fn: Fn, options?: FunctionToolOptions<Fn>): FunctionTool<Fn>;
/** Makes a tool from a definition. A mistake in it throws here, not at the first call. */
export function tool<
  Input = Record<string, unknown>,
  // The compiler checks a named `toModel` once before it has read `execute`, and any function takes `never`.
  Returned = never,
  Inject extends Injections = NoContext,
  Given = Input,
  Checked = never,
>(
  definition: ToolDefinition<Input, Returned, Inject, Given, Checked>,
): NoInfer<Tool<Given, Outcome<Returned, Checked>, HostValues<Inject>>>;
export function tool(source: object, options?: object): unknown {
  const definition = typeof source === "function" ? definitionOfFunction(source as AnyFunction, options) : source;
  return buildTool(compileTool(definition as LooseDefinition));
}

/** For a tool that was defined elsewhere, whose description may be empty. */
export function importedTool<Context = NoContext>(definition: LooseDefinition): Tool<unknown, unknown, Context> {
  return buildTool(compileTool(definition, true));
}
