import { compiledOf } from "../pipeline/find-tool.js";
import { SetupError } from "../protocol/errors.js";
import type { ToolSpec } from "../protocol/spec.js";
import { buildTool, type Tool } from "./built-tool.js";
import { compileTool, type LooseDefinition } from "./compile.js";
import type { PlainSchema, Schema, ToolOptions } from "./definition.js";
import { configFor, PASSED_ON } from "./runnable-config.js";

/** Anything with `invoke`, such as a LangChain Runnable. */
export type Runnable<Input, Value> = { invoke(input: Input, config: never): Value | PromiseLike<Value> };

export type RunnableToolOptions<Given, Input, Value> = ToolOptions<Input, Value> & {
  name?: string;
  description?: string;
  input?: Schema<Given, Input>;
  jsonSchema?: PlainSchema;
};

type SelfDescribing = { name?: string; description?: string; schema?: unknown; inputSchema?: unknown; spec?: ToolSpec };

/** Wraps anything with `invoke`. Its name, description and input are the runnable's own unless given; with no schema it takes a string. */
export function runnableTool<Input, Value, Given = Input>(
  runnable: Runnable<Input, Value>,
  options: RunnableToolOptions<Given, NoInfer<Input>, NoInfer<Value>> = {},
): NoInfer<Tool<Given, Value>> {
  if (typeof runnable?.invoke !== "function")
    throw new SetupError("runnableTool() needs an object with invoke(input, config).");
  const own = runnable as SelfDescribing;
  const spec = compiledOf(runnable)?.spec;
  const definition: LooseDefinition = {
    effect: spec?.effect,
    ...(options as ToolOptions),
    name: (options.name ?? own.name) as string,
    description: options.description ?? own.description ?? spec?.description,
    input: options.input ?? own.schema ?? own.inputSchema ?? spec?.inputSchema ?? { type: "string" },
    inject: PASSED_ON,
    execute: (input, injected) => runnable.invoke(input as Input, configFor(injected).config as never),
  };
  return buildTool(compileTool(definition));
}
