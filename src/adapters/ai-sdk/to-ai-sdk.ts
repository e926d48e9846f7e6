import type { JSONSchema7, Tool as SdkTool, ToolExecutionOptions, ToolSet } from "ai";
import { contentFrom, defaultContent, type Entry, type NoContext, type Toolbox, withinBudget } from "../../core.js";
import type { ContentPart, ToolCall } from "../../protocol/call.js";
import { isRecord } from "../../protocol/json.js";
import { OPENAI_MEDIA } from "../../providers/openai/rules.js";
import { runWithoutAsking, wouldAsk } from "../framework/approval.js";
import { Bridge, type BridgeOptions, type ContextSource, errorForModel, parsedArguments } from "../framework/bridge.js";
import { fitMedia } from "../framework/media.js";
import { approvalIdOf } from "./approval.js";
import { outputOf } from "./output.js";
import { requireSafeLoop, sdk } from "./sdk.js";

type Request<Given = unknown> = Pick<ToolExecutionOptions<Given>, "toolCallId" | "messages" | "context">;
type Tools<Given> = Record<string, SdkTool<unknown, unknown, Given>>;

/** Keyed on a tool's schema, which the SDK keeps when it copies a tool. */
const entries = new WeakMap<object, Entry>();

/** A toolbox as the `tools` of `generateText`, `streamText` or `ToolLoopAgent`. */
export function toAiSdk<Context, Given = NoContext>(
  box: Toolbox<Context>,
  options: BridgeOptions<Request<Given>> & { context: ContextSource<NoInfer<Context>, Request<Given>> },
): Tools<Given>;
/** With no `context`, each tool takes its own from the SDK's `toolsContext`. */
export function toAiSdk<Context>(
  box: Toolbox<Context>,
  options?: BridgeOptions<Request<Context>> & { context?: never },
): Tools<Context>;
export function toAiSdk(box: unknown, options?: BridgeOptions & { context?: unknown }): Tools<unknown> {
  const bridge = new Bridge<Request>(box, "toAiSdk()", options as BridgeOptions<Request>);
  requireSafeLoop("toAiSdk()");
  return Object.fromEntries(bridge.offered().map(([name, entry]) => [name, sdkTool(bridge, entry)]));
}

function sdkTool(bridge: Bridge<Request>, entry: Entry): SdkTool<unknown, unknown, unknown> {
  const { name, description, examples, extras } = entry.spec;
  // With no validator, the SDK leaves the arguments to our reader.
  const inputSchema = sdk("toAiSdk()").jsonSchema<unknown>(entry.spec.inputSchema as JSONSchema7);
  entries.set(inputSchema, entry);
  // The SDK hands the same input object to execute and to toModelOutput.
  const contents = new WeakMap<object, ContentPart[]>();
  const callOf = (input: unknown, { toolCallId: id }: Request): ToolCall => {
    return { id, name, arguments: parsedArguments(input) };
  };

  return {
    description,
    inputSchema,
    ...(examples && { inputExamples: examples.map((input) => ({ input })) }),
    ...(extras && { providerOptions: extras as SdkTool["providerOptions"] }),
    ...(entry.tool.deferred && { deferLoading: true }),

    // Every tool has this, since the SDK lets only what is thrown here reach the host, as a missing value must.
    async needsApproval(input, request) {
      return wouldAsk(bridge.prepare(callOf(input, request), await bridge.optionsFor(withContext(request))));
    },

    async execute(input, request) {
      const options = await bridge.optionsFor(withContext(request), request.abortSignal);
      const approvalId = approvalIdOf(request.toolCallId, request.messages);
      const ids = approvalId === undefined ? undefined : ["ai-sdk", approvalId, request.toolCallId];
      const result = await runWithoutAsking(bridge, callOf(input, request), options, ids);
      if (result.status === "error") throw errorForModel(result);
      if (isRecord(input)) contents.set(input, result.content);
      return result.artifact;
    },

    async toModelOutput({ input, output }) {
      const content = contents.get(input as object) ?? (await renderAgain(entry, output));
      // The SDK does not say which model this is for, so it gets the media that all the large providers take.
      return outputOf(fitMedia(content, bridge.media, OPENAI_MEDIA));
    },
  };
}

/** Version 6 of the SDK has another name for the context. */
function withContext(request: Request & { experimental_context?: unknown }): Request {
  return { ...request, context: request.context ?? request.experimental_context };
}

/** History that comes back from a client holds only the artifact's JSON form. */
async function renderAgain({ tool, spec, settings }: Entry, artifact: unknown): Promise<ContentPart[]> {
  try {
    const content = tool.toModel ? contentFrom(await tool.toModel(artifact)) : defaultContent(artifact);
    return withinBudget(content, tool.maxOutput ?? settings.outputChars);
  } catch {
    return defaultContent(`Tool "${spec.name}" did run, but its result can no longer be shown.`);
  }
}

/**
 * Pass this as the SDK's `repairToolCall`, so that Toolhaft can repair arguments that are not valid JSON. Without it,
 * the SDK refuses them before any tool sees them.
 */
export async function repairToolCall<Call extends { toolName: string; input: string }>(failed: {
  toolCall: Call;
  tools: ToolSet;
}): Promise<Call | null> {
  const { toolCall, tools } = failed;
  const entry = entries.get(tools[toolCall.toolName]?.inputSchema as object);
  try {
    const reading = await entry?.tool.reader.read(toolCall.input, entry.settings);
    return reading?.ok ? { ...toolCall, input: JSON.stringify(reading.json) } : null;
  } catch {
    // The SDK would show the model what a schema's own code threw.
    return null;
  }
}
