import type { StructuredTool, ToolRunnableConfig } from "@langchain/core/tools";
import { callQuietly, type Entry, hasActor, type NoContext, type Toolbox } from "../../core.js";
import type { ToolCall } from "../../protocol/call.js";
import type { Listener } from "../../protocol/events.js";
import type { ErrorResult, OkResult } from "../../protocol/result.js";
import { runWithoutAsking } from "../framework/approval.js";
import {
  Bridge,
  type BridgeOptions,
  type ContextSource,
  endingOf,
  errorForModel,
  runInFramework,
} from "../framework/bridge.js";
import { fitMedia } from "../framework/media.js";
import { blocksOf, mediaTakenBy } from "./content.js";
import { runWithInterrupts } from "./interrupts.js";
import { callOf, type Config, type Reply, replyOf } from "./reply.js";
import { requireVersion1, sdk } from "./sdk.js";
import { idsOf, inTurn, isCheckpointed } from "./task.js";

type Options<Context, Runtime> = BridgeOptions<Runtime> & { context: ContextSource<Context, Runtime> };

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
  const bridge = new Bridge<Config>(box, "toLangChain()", options as BridgeOptions<Config>);
  requireVersion1("toLangChain()");
  return bridge.offered().flatMap(([name, entry]) => (entry.tool.deferred ? [] : [langChainTool(bridge, name, entry)]));
}

/** A tool's name in its toolbox, and the one that the model is shown. */
type Names = { own: string; offered: string };

function langChainTool(bridge: Bridge<Config>, name: string, { spec, tool }: Entry): StructuredTool {
  const { DynamicStructuredTool } = sdk("toLangChain()");
  const { description, inputSchema } = spec;
  const names = { own: spec.name, offered: name };
  const built = new DynamicStructuredTool({
    name,
    description,
    // A copy, since LangChain's validator and converters write on a schema.
    schema: structuredClone(inputSchema) as Record<string, unknown>,
    returnDirect: tool.returnDirect,
    tags: spec.tags && [...spec.tags],
    metadata: tool.metadata,
    extras: spec.extras?.["anthropic"],
    func: (input, _manager, config) => answer(bridge, names, input, config ?? {}, Promise.resolve()),
  });
  // LangChain's own `call` still runs the callbacks, but on a view whose schema leaves the arguments to our reader.
  built.call = (input, config, tags) =>
    inTurn((config ?? {}) as Config, (turn) => {
      const func: typeof built.func = (sent, _manager, given) => answer(bridge, names, sent, given ?? {}, turn);
      const view = Object.assign(Object.create(built) as typeof built, { schema: {}, func });
      return DynamicStructuredTool.prototype.call.call(view, input, config, tags) as ReturnType<typeof built.call>;
    }) as never;
  return built;
}

async function answer(
  bridge: Bridge<Config>,
  names: Names,
  input: unknown,
  config: Config,
  turn: Promise<unknown>,
): Promise<unknown> {
  const reply = replyOf(names.offered, input, config);
  const result = await run(bridge, callOf(names.own, input, config, reply), config, reply, turn);
  const id = config.toolCall?.id;
  if (result.status === "error" && !id) throw errorForModel(result);
  const content = blocksOf(fitMedia(result.content, bridge.media, mediaTakenBy(reply?.message)));
  if (!id) return content;
  const { ToolMessage } = sdk("toLangChain()");
  return new ToolMessage({
    name: names.offered,
    tool_call_id: id,
    status: result.status === "ok" ? "success" : "error",
    content,
    artifact: result.status === "ok" ? result.artifact : undefined,
  });
}

async function run(
  bridge: Bridge<Config>,
  request: ToolCall,
  config: Config,
  reply: Reply | undefined,
  turn: Promise<unknown>,
): Promise<OkResult | ErrorResult> {
  const onEvent = withProgress(bridge.options.onEvent, config);
  const options = { ...(await bridge.optionsFor(config, config.signal)), onEvent };
  if (!isCheckpointed(config) || !config.toolCall) return runWithoutAsking(bridge, request, options);

  // With no actor there can be no key, and the pipeline says so if the call comes to pause.
  const ids = hasActor(bridge.inventory) ? idsOf(config, reply) : undefined;
  const call = bridge.prepare(request, options, { ids });
  const enter = () => runInFramework(bridge.prepare(request, options, { ids }), options);
  return endingOf(call, await (ids ? runWithInterrupts(call, enter, config, turn) : enter()));
}

/** Progress goes to the graph's custom stream, as what a LangChain tool gives `writer` does. */
function withProgress(listener: Listener | undefined, { writer }: Config): Listener | undefined {
  if (!writer) return listener;
  return (event) => {
    if (listener) callQuietly(listener, event);
    if (event.type === "call_progress") writer(event.data);
  };
}
