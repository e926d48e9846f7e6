import type { StructuredTool, ToolRunnableConfig } from "@langchain/core/tools";
import type { NoContext } from "../../context/needs.js";
import type { Entry } from "../../pipeline/catalog.js";
import { callQuietly } from "../../pipeline/lineage.js";
import { valueOf } from "../../pipeline/results.js";
import type { Listener } from "../../protocol/events.js";
import type { ToolResult } from "../../protocol/result.js";
import type { Toolbox } from "../../toolbox/types.js";
import { prepareUnpausable, useFrameworkKey } from "../framework/approval.js";
import { Bridge, type BridgeOptions, type ContextSource, errorForModel, runInFramework } from "../framework/bridge.js";
import { runWithInterrupts } from "./approval.js";
import { blocksOf } from "./content.js";
import { callOf, type Config, replyOf } from "./reply.js";
import { sdk } from "./sdk.js";
import { idsOf, inTurn, isCheckpointed } from "./task.js";

type Options<Context, Runtime> = BridgeOptions & { context: ContextSource<Context, Runtime> };

/**
 * A toolbox as the tools of `createAgent`, `ToolNode` or `bindTools`. A `context` function gets LangChain's
 * `ToolRuntime`, with the run's context, state and store.
 */
export function toLangChain<Context, Runtime = ToolRunnableConfig>(
  box: Toolbox<Context>,
  ...options: NoContext extends Context
    ? [options?: Partial<Options<NoInfer<Context>, Runtime>>]
    : [options: Options<NoInfer<Context>, Runtime>]
): StructuredTool[];
export function toLangChain(box: unknown, options?: BridgeOptions & { context?: unknown }): StructuredTool[] {
  const bridge = new Bridge<Config>(box, "toLangChain()", options);
  return bridge.entries().flatMap((entry) => (entry.tool.deferred ? [] : [langChainTool(bridge, entry)]));
}

function langChainTool(bridge: Bridge<Config>, { spec, tool }: Entry): StructuredTool {
  const { DynamicStructuredTool } = sdk("toLangChain()");
  const { name, description, inputSchema } = spec;
  const built = new DynamicStructuredTool({
    name,
    description,
    // A copy, since LangChain's validator and converters write on a schema.
    schema: structuredClone(inputSchema) as Record<string, unknown>,
    returnDirect: tool.returnDirect,
    tags: spec.tags && [...spec.tags],
    metadata: tool.metadata,
    extras: spec.extras?.["anthropic"],
    func: (input, _manager, config) => answer(bridge, name, input, config ?? {}, Promise.resolve()),
  });
  // LangChain's own `call` still runs the callbacks, but on a view whose schema leaves the arguments to our reader.
  built.call = (input, config, tags) =>
    inTurn((config ?? {}) as Config, (turn) => {
      const func: typeof built.func = (sent, _manager, given) => answer(bridge, name, sent, given ?? {}, turn);
      const view = Object.assign(Object.create(built) as typeof built, { schema: {}, func });
      return DynamicStructuredTool.prototype.call.call(view, input, config, tags) as ReturnType<typeof built.call>;
    }) as never;
  return built;
}

async function answer(
  bridge: Bridge<Config>,
  name: string,
  input: unknown,
  config: Config,
  turn: Promise<unknown>,
): Promise<unknown> {
  const result = await run(bridge, name, input, config, turn);
  const id = config.toolCall?.id;
  if (result.status === "error" && !id) throw errorForModel(result);
  const artifact = result.status === "error" ? undefined : valueOf(result);
  const content = blocksOf(result.content);
  if (!id) return content;
  const { ToolMessage } = sdk("toLangChain()");
  return new ToolMessage({
    name,
    tool_call_id: id,
    status: result.status === "ok" ? "success" : "error",
    content,
    artifact,
  });
}

async function run(
  bridge: Bridge<Config>,
  name: string,
  input: unknown,
  config: Config,
  turn: Promise<unknown>,
): Promise<ToolResult> {
  const reply = replyOf(config);
  const request = callOf(name, input, config, reply);
  const onEvent = withProgress(bridge.options.onEvent, config);
  const options = { context: await bridge.contextFor(config), signal: config.signal, onEvent };
  if (!isCheckpointed(config) || !config.toolCall) return runInFramework(prepareUnpausable(bridge, request, options));

  const call = bridge.prepare(request, options);
  const { actor, needsActor } = bridge.inventory;
  // With no actor there can be no key, and the pipeline says so if the call comes to pause.
  if (call.refusal || (needsActor && !actor)) return runInFramework(call);
  const ids = idsOf(config, reply);
  if (call.lineage.approver) return runInFramework(useFrameworkKey(call, ids));
  return runWithInterrupts(() => useFrameworkKey(bridge.prepare(request, options), ids), turn);
}

/** Progress goes to the graph's custom stream, as what a LangChain tool gives `writer` does. */
function withProgress(listener: Listener | undefined, { writer }: Config): Listener | undefined {
  if (!writer) return listener;
  return (event) => {
    if (listener) callQuietly(listener, event);
    if (event.type === "call_progress") writer(event.data);
  };
}
