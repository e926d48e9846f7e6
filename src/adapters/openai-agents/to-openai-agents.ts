import type {
  Agent,
  FunctionTool,
  RunContext,
  ToolOutputFileContent,
  ToolOutputImage,
  ToolOutputText,
} from "@openai/agents";
import { type Entry, isEnabled, restoreResult, storeResult, type Toolbox } from "../../core.js";
import type { ContentPart } from "../../protocol/call.js";
import { textOf, type ToolResult } from "../../protocol/result.js";
import { OPENAI_MEDIA } from "../../providers/openai/rules.js";
import { hasCallersRule, mayAskCaller, runWithoutAsking, wouldAsk } from "../framework/approval.js";
import { Bridge, type BridgeOptions, type ContextSource, parsedArguments } from "../framework/bridge.js";
import { fitMedia } from "../framework/media.js";
import { approvalIdsOf, markApproval } from "./approval.js";
import { sdk } from "./sdk.js";

/** A toolbox as the `tools` of an `Agent`. A `context` function gets the SDK's `RunContext`. */
export function toOpenAIAgents<Context, Given = unknown>(
  box: Toolbox<Context>,
  options: BridgeOptions<RunContext<Given>> & { context: ContextSource<NoInfer<Context>, RunContext<Given>> },
): FunctionTool<Given>[];
/** With no `context`, the run's own context holds the values. */
export function toOpenAIAgents<Context>(
  box: Toolbox<Context>,
  options?: BridgeOptions<RunContext<Context>> & { context?: never },
): FunctionTool<keyof Context extends never ? unknown : Context>[];
export function toOpenAIAgents(box: unknown, options?: BridgeOptions & { context?: unknown }): FunctionTool[] {
  sdk("toOpenAIAgents()");
  const bridge = new Bridge<RunContext>(box, "toOpenAIAgents()", options as BridgeOptions<RunContext>);
  return bridge.offered().flatMap(([name, entry]) => (entry.tool.deferred ? [] : [functionTool(bridge, name, entry)]));
}

function functionTool(bridge: Bridge<RunContext>, offeredName: string, entry: Entry): FunctionTool {
  const { name, description, inputSchema } = entry.spec;
  const agents = new WeakMap<RunContext, Agent>();
  const results = new WeakMap<RunContext, Map<string, ToolResult>>();

  async function needsApproval(run: RunContext, input: unknown, id = ""): Promise<boolean> {
    const call = bridge.prepare({ id, name, arguments: parsedArguments(input) }, await bridge.optionsFor(run));
    // The SDK has rounded a long integer that `invoke` will get whole, so the rule cannot be applied yet.
    const asks = (await wouldAsk(call)) || (!call.refusal && hasCallersRule(entry) && holdsRoundedInteger(input));
    const agent = agents.get(run);
    if (asks && agent) markApproval(run, agent, call);
    return asks;
  }

  return {
    type: "function",
    name: offeredName,
    description,
    parameters: inputSchema as unknown as FunctionTool["parameters"],
    strict: false,

    async isEnabled(run, agent) {
      agents.set(run, agent as Agent);
      return !entry.tool.enabled || isEnabled(bridge.inventory, entry, await bridge.contextFor(run));
    },

    needsApproval: mayAskCaller(entry) && !bridge.options.approver ? needsApproval : neverAsks(),

    async invoke(run, text, { toolCall: item, signal } = {}) {
      const request = { id: item?.callId as string, name, arguments: text, truncated: item?.status === "incomplete" };
      const options = await bridge.optionsFor(run, signal);
      const ids = approvalIdsOf(run, bridge.prepare(request, options), item);
      const result = await runWithoutAsking(bridge, request, options, ids);
      if (item) results.set(run, (results.get(run) ?? new Map<string, ToolResult>()).set(item.callId, result));
      const content = fitMedia(result.content, bridge.media, OPENAI_MEDIA);
      return content.every(({ type }) => type === "text") ? textOf({ content }) : content.map(outputOf);
    },

    // The SDK's results have no status or artifact. This data stays on the run's item, and no model sees it.
    customDataExtractor({ runContext, toolCall }) {
      const result = results.get(runContext)?.get(toolCall.callId);
      results.get(runContext)?.delete(toolCall.callId);
      return result && customDataOf(result);
    },
  };
}

/** The SDK asks a person about malformed arguments unless it knows the policy to be a constant of its own making. */
function neverAsks(): FunctionTool["needsApproval"] {
  const parameters = { type: "object", properties: {} };
  const { tool } = sdk("toOpenAIAgents()");
  const { needsApproval } = tool({
    name: "none",
    description: "",
    parameters,
    strict: false,
    execute: () => "",
  } as never);
  return needsApproval as FunctionTool["needsApproval"];
}

function holdsRoundedInteger(value: unknown): boolean {
  const unseen = [value];
  for (const member of unseen) {
    if (Number.isInteger(member) && !Number.isSafeInteger(member)) return true;
    if (typeof member === "object" && member !== null) for (const child of Object.values(member)) unseen.push(child);
  }
  return false;
}

function outputOf(part: ContentPart): ToolOutputText | ToolOutputImage | ToolOutputFileContent {
  if (part.type === "text") return { ...part };
  const { data, mediaType } = part;
  if (part.type === "image") return { type: "image", image: { data, mediaType } };
  return { type: "file", file: { data, mediaType, filename: `result.${mediaType.split("/")[1] ?? "bin"}` } };
}

/** The SDK takes only JSON here. */
function customDataOf(result: ToolResult): Record<string, unknown> {
  const { content: _content, ...data } = restoreResult(storeResult(result), result.callId, result.name);
  return JSON.parse(JSON.stringify(data)) as Record<string, unknown>;
}
