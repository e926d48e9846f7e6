import type { NoContext } from "../context/needs.js";
import { checkValues, EXPIRES_IN } from "../protocol/check-options.js";
import { SetupError } from "../protocol/errors.js";
import { answerSchemaOf } from "../schema/output.js";
import { buildTool, type Tool } from "./built-tool.js";
import { compileTool, type LooseDefinition } from "./compile.js";
import type { PlainSchema, Schema, ToolOptions } from "./definition.js";

/** The options that a client tool cannot have, since it has no function. */
const UNUSABLE = ["execute", "retry", "cache", "lock"] as const;

export interface ClientToolDefinition<Input = Record<string, unknown>, Value = unknown, Given = Input> extends Omit<
  ToolOptions<NoInfer<Input>, NoInfer<Value>>,
  (typeof UNUSABLE)[number]
> {
  name: string;
  description: string;
  input?: Schema<Given, Input>;
  jsonSchema?: PlainSchema;
  /** What the answer must look like. */
  output?: Schema<unknown, Value>;
  /** Milliseconds to wait for the answer: 24 hours by default, and a year at most. */
  expiresIn?: number;
}

/** A tool that runs elsewhere, such as in the user's browser. Its call pauses, and the answer to that pause is its value. */
export function clientTool<Input = Record<string, unknown>, Value = unknown, Given = Input>(
  definition: ClientToolDefinition<Input, Value, Given>,
): NoInfer<Tool<Given, Value, NoContext>> {
  const { expiresIn, ...fields } = definition;
  const compiled = compileTool({ ...fields, execute() {} } as LooseDefinition);
  const { name, output } = fields;
  checkValues(`Tool "${name}"`, definition, { expiresIn: EXPIRES_IN });
  const unusable = UNUSABLE.find((field) => Reflect.get(definition, field) !== undefined);
  if (unusable)
    throw new SetupError(
      `Tool "${name}" runs on the client, so it cannot have "${unusable}". Remove it, or use tool().`,
    );
  const schema = output === undefined ? undefined : answerSchemaOf(name, output);
  return buildTool({ ...compiled, once: false, waitsFor: { kind: "client", schema, expiresIn, outlivesExpiry: true } });
}
