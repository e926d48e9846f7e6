import type { StructuredToolInterface } from "@langchain/core/tools";
import type { HostValues, Injections, NoContext, Tool } from "../../core.js";
import { SetupError, ToolError } from "../../protocol/errors.js";
import { textOf } from "../../protocol/result.js";
import type { StandardSchema } from "../../protocol/standard-schema.js";
import { type Standard, standardOf } from "../../schema/standard.js";
import { type ForeignTool, foreignTool, type ImportOptions } from "../framework/foreign-tool.js";
import { partsOf } from "./content.js";
import { sdk } from "./sdk.js";

/** Turns LangChain's tools into Toolhaft tools. Each is a write unless `options` says otherwise. */
export function fromLangChain<Inject extends Injections = NoContext>(
  tools: readonly StructuredToolInterface[],
  options: ImportOptions<Inject> = {},
): Tool<unknown, unknown, HostValues<Inject>>[] {
  if (!Array.isArray(tools) || !tools.every((tool) => typeof tool?.invoke === "function" && tool.schema)) {
    throw new SetupError("fromLangChain() takes a list of tools that LangChain can run: fromLangChain([weather]).");
  }
  return tools.map((tool) => foreignTool(describe(tool), options));
}

function describe(tool: StructuredToolInterface): ForeignTool {
  const { ToolMessage, toJsonSchema } = sdk("fromLangChain()");
  const { name, description, returnDirect, tags, metadata } = tool as StructuredToolInterface & Partial<ForeignTool>;
  const standard = standardOf(tool.schema);
  const shown = toJsonSchema(tool.schema);
  return {
    name,
    description,
    returnDirect,
    tags,
    metadata,
    ...(standard ? { input: checkOnly(standard), jsonSchema: { ...shown } } : { input: { ...shown } }),
    async run(args, { call, callId, signal, progress, context }) {
      const labels = { tags: [...call.tags], metadata: { ...call.metadata } };
      const config = { ...labels, signal, context, toolCallId: callId, writer: progress };
      // Only a tool call gets the artifact and the status back.
      const message: unknown = await tool.invoke({ type: "tool_call", id: callId, name, args }, config);
      if (!ToolMessage.isInstance(message)) {
        const fix = "Keep it in its graph, or have it return a value.";
        throw new SetupError(
          `The LangChain tool "${name}" ran and returned a Command, which only a graph can apply. ${fix}`,
        );
      }
      const content = partsOf(message.content);
      if (message.status === "error") throw new ToolError(textOf({ content }));
      return { value: message.artifact ?? message.content, content };
    },
  };
}

/** The tool parses its input again, so its transforms must not have been applied yet. */
function checkOnly(standard: Standard): StandardSchema {
  const validate: Standard["validate"] = async (value) => {
    const result = await standard.validate(value);
    return result.issues ? result : { value };
  };
  return { "~standard": { version: 1, vendor: standard.vendor, validate } };
}
