import type { Schema, Tool as SdkTool, ToolExecutionOptions, ToolSet } from "ai";
import type { HostValues, Injections, NoContext, Tool } from "../../core.js";
import { isThenable } from "../../protocol/awaitable.js";
import { SetupError } from "../../protocol/errors.js";
import { isRecord } from "../../protocol/json.js";
import type { StandardSchema } from "../../protocol/standard-schema.js";
import { standardOf } from "../../schema/standard.js";
import { type ForeignTool, foreignTool, type ImportOptions, type Invocation } from "../framework/foreign-tool.js";
import { contentOf } from "./output.js";
import { isAtVersion, sdk, wrongVersion } from "./sdk.js";

type AnyTool = SdkTool<unknown, unknown, unknown>;

/** Turns the AI SDK's tools into Toolhaft tools. Each is a write unless `options` says otherwise. */
export function fromAiSdk<Inject extends Injections = NoContext>(
  tools: ToolSet,
  options: ImportOptions<Inject> = {},
): Tool<unknown, unknown, HostValues<Inject>>[] {
  if (!isRecord(tools)) throw new SetupError("fromAiSdk() takes the SDK's tools by name: fromAiSdk({ weather }).");
  if (!isAtVersion("6.0.0", "fromAiSdk()")) throw wrongVersion("fromAiSdk()", "calls its tools in another way");
  return Object.entries(tools).map(([name, tool]) => foreignTool(describe(name, tool as AnyTool, options), options));
}

function describe(name: string, tool: AnyTool, { inject }: { inject?: object }): ForeignTool {
  const { execute, description, needsApproval, toModelOutput, contextSchema } = tool;
  const refuse = (fault: string): SetupError => new SetupError(`The AI SDK tool "${name}" ${fault}`);
  if (tool.type === "provider") throw refuse("is defined by a provider, so only the SDK can offer it. Leave it out.");
  if (typeof execute !== "function") throw refuse('has no "execute", so nothing here can run it. Leave it out.');
  if (typeof description === "function") throw refuse("makes its description from context. Give it a string.");
  const { asSchema } = sdk("fromAiSdk()");
  const schema = asSchema(tool.inputSchema);
  const shown = schema.jsonSchema;
  if (isThenable(shown)) throw refuse("has a promised JSON Schema. Await it, and pass the result to jsonSchema().");
  const validator = standardOf(tool.inputSchema) ? tool.inputSchema : standardFrom(schema);

  async function optionsFor({ callId, signal, context }: Invocation): Promise<ToolExecutionOptions<unknown>> {
    const checked = contextSchema && (await asSchema(contextSchema).validate?.(context));
    if (checked?.success === false) {
      const fix = "Name its values in fromAiSdk(tools, { inject }), and pass them as { context }.";
      throw new SetupError(`The AI SDK tool "${name}" refused its context. ${fix}`, { cause: checked.error });
    }
    const given = checked?.value ?? (inject && context);
    const asInVersion6 = !isAtVersion("7.0.0", "fromAiSdk()") && { experimental_context: given };
    return { toolCallId: callId, messages: [], abortSignal: signal, context: given, ...asInVersion6 };
  }

  return {
    name,
    description,
    ...(validator ? { input: validator, jsonSchema: { ...shown } } : { input: { ...shown } }),
    examples: tool.inputExamples?.map(({ input }) => input),
    metadata: tool.metadata,
    deferred: tool.deferLoading,
    asks: needsApproval
      ? async (input, invocation) => needsApproval === true || needsApproval(input, await optionsFor(invocation))
      : undefined,
    async run(input, invocation) {
      const output = await lastOf(execute.call(tool, input, await optionsFor(invocation)), invocation);
      const rendered = await toModelOutput?.call(tool, { toolCallId: invocation.callId, input, output });
      return { value: output, content: rendered && contentOf(rendered) };
    },
  };
}

function standardFrom({ validate }: Schema): StandardSchema | undefined {
  if (!validate) return undefined;
  const check: StandardSchema["~standard"]["validate"] = async (value) => {
    const result = await validate(value);
    return result.success ? { value: result.value } : { issues: [{ message: result.error.message }] };
  };
  return { "~standard": { version: 1, vendor: "ai", validate: check } };
}

/** In the SDK each yield is a preliminary result, and the last is the final one. */
async function lastOf(returned: unknown, { progress, signal }: Invocation): Promise<unknown> {
  if (!isRecord(returned) || !(Symbol.asyncIterator in returned)) return returned;
  let last: unknown;
  for await (last of returned as AsyncIterable<unknown>) {
    signal.throwIfAborted();
    progress(last);
  }
  return last;
}
